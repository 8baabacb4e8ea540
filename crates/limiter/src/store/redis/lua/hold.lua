-- Refuses until a time.
local pack, read, max = struct.pack, struct.unpack, math.max
local VALUE = '<xI6I6I6I6'
local CHECK, RAISE = 0, 1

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
  if step.action == CHECK then return counter, counter.ends <= now end
  return counter, step.action == RAISE or (counter.expires <= now and now < step.a)
end

local function finish(step, counter, changes)
  if not counter then return 0, 0, 0, 0 end
  if changes and step.action == RAISE then
    counter.ends, counter.mark = max(counter.ends, now + step.a), max(counter.mark, now + step.c)
    counter.strikes, counter.expires = max(counter.strikes, step.strikes), max(counter.expires, now + step.b)
    counter.dirty = save
  elseif changes and step.action ~= CHECK then
    counter.ends, counter.expires, counter.dirty = step.a, step.a, save
  end
  return counter.strikes, 0, counter.ends, counter.mark
end

-- For a raise, a, b and c are how long to hold, to keep and to the mark. For a claim, a is its deadline.
return function(action, strikes, _, _, _, a, b, c)
  return { look = look, finish = finish, action = action, strikes = strikes, a = a, b = b, c = c }
end
