-- Reads sorted sets in turn, downwards. ARGV: highest score, entries to skip in the first, count.
local found, skip, count = {}, ARGV[2], tonumber(ARGV[3])
for _, key in ipairs(KEYS) do
  local wanted = count - #found / 2
  if wanted == 0 then break end
  local entries = redis.call('ZRANGE', key, ARGV[1], '-inf', 'BYSCORE', 'REV', 'LIMIT', skip, wanted, 'WITHSCORES')
  for _, value in ipairs(entries) do found[#found + 1] = value end
  skip = 0
end
return found
