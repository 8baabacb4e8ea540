-- Reads sorted sets downwards. ARGV: highest score, lowest score, count. Once there are that many
-- entries, nothing below the lowest of them is read. The caller merges.
local found, floor, count, lowest = {}, ARGV[2], tonumber(ARGV[3]), nil
for _, key in ipairs(KEYS) do
  local entries = redis.call('ZRANGE', key, ARGV[1], floor, 'BYSCORE', 'REV', 'LIMIT', 0, count, 'WITHSCORES')
  for _, value in ipairs(entries) do
    found[#found + 1] = value
  end
  local last = entries[#entries]
  if last and (not lowest or tonumber(last) < tonumber(lowest)) then lowest = last end
  if #found >= 2 * count then floor = lowest end
end
return found
