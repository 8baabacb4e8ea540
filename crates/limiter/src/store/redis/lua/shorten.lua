-- Ends keys sooner. For each, ARGV has: the value that was read, the shortened counter (empty if it
-- is none), that counter's expiry, and the latest expiry for anything else that is found there.
for index, key in ipairs(KEYS) do
  local read, shortened, own_expiry, expiry = unpack(ARGV, 4 * index - 2, 4 * index + 1)
  if shortened ~= '' and redis.call('GET', key) == read then
    redis.call('SET', key, shortened, 'KEEPTTL')
    expiry = own_expiry
  end
  local life = expiry - now
  -- LT takes a key without an expiry as living for ever.
  if life > 0 then redis.call('PEXPIRE', key, life + slack, 'LT') else redis.call('UNLINK', key) end
end
