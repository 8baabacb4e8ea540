-- One total, which lapses when its period ends.
local pack, read, fmod, max = struct.pack, struct.unpack, math.fmod, math.max
local VALUE, MAX_TOTAL = '<xI6I6I6', 2 ^ 47

local function period_end(time, start, finish, length)
  if time < start then return start elseif time < finish then return finish end
  return time - fmod(time - finish, length) + length
end

local function save(counter)
  return pack('<BI6I6I6', 1, counter.expires, counter.total, counter.born)
end

-- The key is there, and has its expiry.
local function overwrite(counter) return save(counter), true end

local function look(step, counter, value)
  if not counter then
    local expires, total, born = 0, 0, 0
    if value then expires, total, born = read(VALUE, value) end
    counter = { expires = expires, total = expires > now and total or 0, born = born, dirty = false }
  end
  if counter.expires ~= step.ends and counter.total > 0 then counter.expires, counter.dirty = step.ends, save end
  return counter, counter.total <= step.ceiling
end

local function charge(step, counter, changes)
  local total = counter.total
  if changes and step.amount > 0 then
    if total == 0 then counter.born, counter.dirty = now, save end
    total = total + step.amount
    if total > MAX_TOTAL then total = MAX_TOTAL end
    counter.total, counter.expires, counter.dirty = total, step.ends, counter.dirty or overwrite
  end
  return total, 0, step.ends, 0
end

local function refund(step, counter, changes)
  if changes and counter.total > 0 and step.charged_at >= counter.born then
    counter.total = max(0, counter.total - step.amount)
    counter.expires, counter.dirty = counter.total > 0 and step.ends or 0, save
  end
  return counter.total, 0, step.ends, 0
end

return function(action, amount, x, _, _, start, finish, length)
  local ends = period_end(now, start, finish, length)
  if action == 0 then return { look = look, finish = charge, ends = ends, amount = amount, ceiling = x } end
  if period_end(x, start, finish, length) <= now then amount = 0 end
  return { look = look, finish = refund, ends = ends, amount = amount, ceiling = MAX_TOTAL, charged_at = x }
end
