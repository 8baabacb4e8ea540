-- Adds to sorted sets. For each key ARGV has: expiry, size to keep, count, then score-member pairs.
local at = 2
for _, key in ipairs(KEYS) do
  local life, keep, last = ARGV[at] - now, ARGV[at + 1], at + 2 + 2 * ARGV[at + 2]
  if life > 0 then
    redis.call('ZADD', key, unpack(ARGV, at + 3, last))
    -- LT takes a key without an expiry as living for ever.
    redis.call('PEXPIRE', key, life + slack, 'LT')
    redis.call('ZREMRANGEBYRANK', key, 0, -1 - keep)
  else
    redis.call('DEL', key)
  end
  at = last + 1
end
