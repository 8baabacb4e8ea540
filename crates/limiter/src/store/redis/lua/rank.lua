-- Adds to sorted sets, as `ranking.rs` says.
-- KEYS are pairs of a set and its fence. For each pair ARGV has: expiry, 1 if
-- the latest expiry wins, size to keep, count, then score-member pairs. Returns the fenced sets.
local at, fenced = 2, {}
for index = 1, #KEYS, 2 do
  local key, life, latest, keep = KEYS[index], ARGV[at] - now, ARGV[at + 1] == '1', ARGV[at + 2]
  local last = at + 3 + 2 * ARGV[at + 3]
  if redis.call('EXISTS', KEYS[index + 1]) == 1 then
    fenced[#fenced + 1] = key
  elseif life > 0 then
    redis.call('ZADD', key, latest and 'CH' or 'GT', unpack(ARGV, at + 4, last))
    local left = redis.call('PTTL', key)
    if left < 0 or latest == (left < life + slack) then redis.call('PEXPIRE', key, life + slack) end
    redis.call('ZREMRANGEBYRANK', key, 0, -1 - keep)
  elseif not latest then
    redis.call('UNLINK', key)
  end
  at = last + 1
end
return fenced
