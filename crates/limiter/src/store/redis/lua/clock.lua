-- ARGV[1] is the time in milliseconds, or 0 for the server's own. Keys expire by the server's
-- clock, which runs on while a given one stands still, so under a given one they get an hour more.
local now, slack = tonumber(ARGV[1]), 3600000
if now == 0 then
  local time = redis.call('TIME')
  now, slack = time[1] * 1000 + math.floor(time[2] / 1000), 0
end

