-- Refuses until a time.
local pack, read, max = struct.pack, struct.unpack, math.max
local VALUE = '<xI6I6I6I6'
local CHECK = 0

local function save(counter)
  return pack('<BI6I6I6I6', 4, counter.expires, counter.strikes, counter.ends, counter.mark)
end

local function look(step, counter, value)
  if not counter then
    -- Nearly every check is of a hold that is not there.
    if not value and step.action == CHECK then return nil, true end
    counter = { expires = 0, strikes = 0, ends = 0, mark = 0 }
    if value and read(VALUE, value) > now then
      counter.expires, counter.strikes, counter.ends, counter.mark = read(VALUE, value)
    end
  end
  return counter, step.action ~= CHECK or counter.ends <= now
end

local function finish(step, counter, changes)
  if not counter then return 0, 0, 0, 0 end
  if changes and step.action ~= CHECK then
    counter.ends, counter.mark = max(counter.ends, now + step.hold_for), max(counter.mark, now + step.mark_in)
    counter.strikes, counter.expires = max(counter.strikes, step.strikes), max(counter.expires, now + step.keep_for)
    counter.dirty = save
  end
  return counter.strikes, 0, counter.ends, counter.mark
end

return function(action, strikes, _, _, _, hold_for, keep_for, mark_in)
  return {
    look = look, finish = finish, action = action, strikes = strikes,
    hold_for = hold_for, keep_for = keep_for, mark_in = mark_in,
  }
end
