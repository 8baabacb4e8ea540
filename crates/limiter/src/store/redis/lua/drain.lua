-- A level that falls at a steady rate: `whole` units, and `part` in 1 / window of a unit.
local pack, read = struct.pack, struct.unpack
local ceil, fmod, max, min = math.ceil, math.fmod, math.max, math.min
local VALUE, MAX_TOTAL, EXACT = '<xI6I6I6I6I6I6I6I6', 2 ^ 47, 2 ^ 53

local function divide(number, divisor)
  local rest = fmod(number, divisor)
  return (number - rest) / divisor, rest
end

-- The quotient and remainder of (now - since) * rate / window, where the product may not fit a
-- double. It is exact for a window under 2^39, and for any quotient that a level can reach.
local function drained(since, rate, window)
  if now <= since then return 0, 0 end
  local elapsed = now - since
  if elapsed * rate < EXACT then return divide(elapsed * rate, window) end
  local per_millisecond, fraction = divide(rate, window)
  local whole, part = 0, 0
  for shift = 39, 0, -13 do
    local carry
    carry, part = divide(part * 8192 + fmod((divide(elapsed, 2 ^ shift)), 8192) * fraction, window)
    whole = whole * 8192 + carry
  end
  return elapsed * per_millisecond + whole, part
end

local function save(c)
  return pack('<BI6I6I6I6I6I6I6I6', 3, c.expires, c.whole, c.part, c.born, c.refunded, now, c.step.rate, c.step.window)
end

-- `step` has the rate from now on.
local function restart(counter, step)
  local parts = counter.whole * step.window + counter.part
  local life = ceil(parts / step.rate) + 1
  if life > step.life then life = step.life end
  counter.expires, counter.step, counter.dirty = parts > 0 and now + life or 0, step, save
end

-- Lowers the level, to zero at most.
local function lower(counter, window, whole, part)
  whole, part = counter.whole - whole, counter.part - part
  if part < 0 then whole, part = whole - 1, part + window end
  if whole >= 0 and whole + part > 0 then
    counter.whole, counter.part = whole, part
  else
    counter.whole, counter.part, counter.expires, counter.refunded = 0, 0, 0, 0
  end
end

local function look(step, counter, value)
  local rate, window
  if counter then
    rate, window = counter.step.rate, counter.step.window
  else
    local expires, whole, part, born, refunded, at = 0, 0, 0, 0, 0, 0
    if value then expires, whole, part, born, refunded, at, rate, window = read(VALUE, value) end
    if expires <= now then expires, whole, part, refunded = 0, 0, 0, 0 end
    counter = { expires = expires, whole = whole, part = part, born = born, refunded = refunded, step = step, dirty = false }
    if expires > 0 then lower(counter, window, drained(at, rate, window)) end
  end
  if counter.expires > 0 and (rate ~= step.rate or window ~= step.window) then
    if window ~= step.window then
      counter.part = ceil(counter.part / window * step.window)
      if counter.part == step.window then counter.whole, counter.part = counter.whole + 1, 0 end
    end
    restart(counter, step)
  end
  return counter, counter.whole < step.whole or (counter.whole == step.whole and counter.part <= step.part)
end

local function charge(step, counter, changes)
  if changes and step.amount > 0 and counter.whole < MAX_TOTAL then
    if counter.expires == 0 then counter.born = now end
    counter.whole = min(MAX_TOTAL, counter.whole + step.amount)
    restart(counter, step)
  end
  return counter.whole, counter.part, counter.expires, counter.refunded
end

local function refund(step, counter, changes)
  if changes and counter.expires > 0 and step.charged_at >= counter.born then
    local whole, part = drained(step.charged_at, step.rate, step.window)
    whole = max(step.cost, step.height - counter.refunded) - whole
    if part > 0 then whole, part = whole - 1, step.window - part end
    if whole >= step.amount then whole, part = step.amount, 0 end
    if whole >= 0 and whole + part > 0 then
      counter.refunded = min(MAX_TOTAL, counter.refunded + whole + min(part, 1))
      lower(counter, step.window, whole, part)
      restart(counter, step)
    end
  end
  return counter.whole, counter.part, counter.expires, counter.refunded
end

return function(action, amount, x, y, z, rate, window, life)
  local step = { look = look, finish = charge, rate = rate, window = window, life = life, amount = amount, whole = x, part = y }
  if action ~= 0 then
    step.finish, step.whole, step.charged_at, step.height, step.cost = refund, EXACT, x, y, z
  end
  return step
end
