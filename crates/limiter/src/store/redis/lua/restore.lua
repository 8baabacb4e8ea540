-- Writes counters that are not there yet. KEYS are pairs of a counter and its fence, and ARGV has a
-- value and an expiry for each pair. Returns 0, having written nothing, if a fence is up.
for at = 2, #KEYS, 2 do
  if redis.call('EXISTS', KEYS[at]) == 1 then return 0 end
end
for at = 2, #KEYS, 2 do
  local life = ARGV[at + 1] - now
  if life > 0 then redis.call('SET', KEYS[at - 1], ARGV[at], 'NX', 'PX', life + slack) end
end
return 1
