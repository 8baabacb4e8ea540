-- Applies a batch of operations to counters: one read of every key, then at most one write of each.
-- `embedded/counter.rs` does the same in Rust, and must give the same answers; `cell.rs` says what
-- each step means, and `wire.rs` packs ARGV[2].
--
-- In memory a counter is a table with `expires`, `whole` and `part`, and more by kind. `born` is
-- when it was last charged while empty. Its value in Redis begins with its expiry.
local pack, read, sub = struct.pack, struct.unpack, string.sub
local ceil, fmod, max, min = math.ceil, math.fmod, math.max, math.min

local MAX_TOTAL, EXACT = 2 ^ 47, 2 ^ 53
local ENFORCE, PEEK = 0, 2
local ENTRY, ENTRY_SIZE = '<I6I6', 12

local function divide(number, divisor)
  local rest = fmod(number, divisor)
  return (number - rest) / divisor, rest
end

-- The quotient and remainder of elapsed * amount / window, where the product may not fit a double.
-- It is exact for a window under 2^39, and for any quotient that a level can reach.
local function drained(elapsed, amount, window)
  if elapsed * amount < EXACT then return divide(elapsed * amount, window) end
  local per_millisecond, fraction = divide(amount, window)
  local whole, part = 0, 0
  for shift = 39, 0, -13 do
    local carry
    carry, part = divide(part * 8192 + fmod((divide(elapsed, 2 ^ shift)), 8192) * fraction, window)
    whole = whole * 8192 + carry
  end
  return elapsed * per_millisecond + whole, part
end

-- Tally: a, b, c are the period's start and end, and the length of those that follow.

local tally = {}

local function period_end(time, start, finish, length)
  if time < start then return start elseif time < finish then return finish end
  return time - fmod(time - finish, length) + length
end

function tally.load(value, expires)
  local total, born = 0, 0
  if value then total, born = read('<I6I6', value, 7) end
  return { expires = expires, whole = total, part = 0, kind = tally, born = born, finish = 0, dirty = false }
end

function tally.save(counter)
  return pack('<I6I6I6', counter.expires, counter.whole, counter.born)
end

function tally.catch_up(counter, a, b, c)
  local finish = period_end(now, a, b, c)
  counter.finish = finish
  if counter.whole > 0 and counter.expires ~= finish then counter.expires, counter.dirty = finish, true end
end

local function set_tally(counter, total)
  if total ~= counter.whole then
    counter.whole, counter.expires, counter.dirty = total, total > 0 and counter.finish or 0, true
  end
end

local function tally_charge(counter, cost)
  set_tally(counter, min(MAX_TOTAL, counter.whole + cost))
end

local function tally_refund(counter, amount, charged_at, _, a, b, c)
  if period_end(charged_at, a, b, c) > now then set_tally(counter, max(0, counter.whole - amount)) end
end

function tally.ready_at(counter)
  return counter.finish
end

-- Ledger: a, b, c are the window, how long a charge lasts, and a slot's width. `entries` stays
-- packed, the earliest lapse first, so that a check touches only its two ends.

local ledger = {}

function ledger.load(value, expires)
  local total, born, window = 0, 0, 0
  if value then total, born, window = read('<I6I6I6', value, 7) end
  return {
    expires = expires, whole = total, part = 0, kind = ledger,
    born = born, window = window, entries = value and sub(value, 25) or '',
  }
end

function ledger.save(counter)
  return pack('<I6I6I6I6', counter.expires, counter.whole, counter.born, counter.window) .. counter.entries
end

local function drop_lapsed(counter)
  local entries, at = counter.entries, 1
  while at < #entries do
    local lapses, amount = read(ENTRY, entries, at)
    if lapses > now then break end
    counter.whole, at = counter.whole - amount, at + ENTRY_SIZE
  end
  if at > 1 then counter.entries = sub(entries, at) end
end

-- Replaces each entry with what `edit` makes of it, and drops those that are left empty.
local function rewrite(counter, edit)
  local entries, kept = counter.entries, {}
  counter.whole, counter.expires, counter.dirty = 0, 0, true
  for at = 1, #entries, ENTRY_SIZE do
    local lapses, amount = edit(read(ENTRY, entries, at))
    if lapses > now and amount > 0 then
      kept[#kept + 1] = pack(ENTRY, lapses, amount)
      counter.whole, counter.expires = counter.whole + amount, lapses
    end
  end
  counter.entries = table.concat(kept)
end

function ledger.catch_up(counter, window)
  drop_lapsed(counter)
  local shift = window - counter.window
  if shift ~= 0 and counter.whole > 0 then
    rewrite(counter, function(lapses, amount) return lapses + shift, amount end)
  end
  counter.window = window
end

local function ledger_charge(counter, cost, _, _, _, lasts, width)
  cost = min(cost, MAX_TOTAL - counter.whole)
  if cost == 0 then return end
  local entries, lapses, amount = counter.entries, now + lasts, cost
  local slot_start = lapses - fmod(lapses, width)
  local before = #entries
  local after = before
  while before > 0 do
    local other_lapses, other_amount = read(ENTRY, entries, before - ENTRY_SIZE + 1)
    if other_lapses < slot_start then break end
    before = before - ENTRY_SIZE
    if other_lapses < slot_start + width then
      lapses, amount = max(lapses, other_lapses), amount + other_amount
      break
    end
    after = before
  end
  counter.entries = sub(entries, 1, before) .. pack(ENTRY, lapses, amount) .. sub(entries, after + 1)
  counter.whole, counter.expires, counter.dirty = counter.whole + cost, max(counter.expires, lapses), true
end

local function ledger_refund(counter, left, charged_at, _, _, lasts, width)
  local earliest = charged_at + lasts
  if earliest <= now then return end
  -- Only the few entries that the charge can have joined are unpacked and packed again.
  local entries, latest = counter.entries, earliest + 2 * width
  local first = #entries + 1
  while first > 1 and read('<I6', entries, first - ENTRY_SIZE) >= earliest do first = first - ENTRY_SIZE end
  local at, kept = first, ''
  while left > 0 and at < #entries do
    local lapses, amount = read(ENTRY, entries, at)
    if lapses > latest then break end
    local taken = min(left, amount)
    left, counter.whole, at = left - taken, counter.whole - taken, at + ENTRY_SIZE
    if amount > taken then kept = pack(ENTRY, lapses, amount - taken) end
  end
  if at == first then return end
  entries = sub(entries, 1, first - 1) .. kept .. sub(entries, at)
  counter.entries, counter.dirty = entries, true
  counter.expires = #entries > 0 and read('<I6', entries, #entries - ENTRY_SIZE + 1) or 0
end

function ledger.ready_at(counter, ceiling)
  local entries, total = counter.entries, counter.whole
  for at = 1, #entries, ENTRY_SIZE do
    local lapses, amount = read(ENTRY, entries, at)
    total = total - amount
    if not ceiling or total <= ceiling then return lapses end
  end
  return 0
end

-- Drain: a, b, c are the rate's amount and window, and the counter's longest life. `extra` is the
-- sum of its refunds.

local drain = {}

function drain.load(value, expires)
  local whole, part, born, refunded, at, amount, window = 0, 0, 0, 0, 0, 0, 0
  if value then whole, part, born, refunded, at, amount, window = read('<I6I6I6I6I6I6I6', value, 7) end
  return {
    expires = expires, whole = whole, part = part, kind = drain,
    born = born, extra = refunded, at = at, amount = amount, window = window,
  }
end

function drain.save(counter)
  local level = pack('<I6I6I6I6I6', counter.expires, counter.whole, counter.part, counter.born, counter.extra)
  return level .. pack('<I6I6I6', counter.at, counter.amount, counter.window)
end

-- Lowers the level, to zero at most. False if nothing is left.
local function lower(counter, whole, part)
  whole, part = counter.whole - whole, counter.part - part
  if part < 0 then whole, part = whole - 1, part + counter.window end
  local left = whole >= 0 and whole + part > 0
  if left then
    counter.whole, counter.part = whole, part
  else
    counter.whole, counter.part, counter.expires, counter.extra = 0, 0, 0, 0
  end
  return left
end

local function restart(counter, amount, window, life)
  local parts = counter.whole * window + counter.part
  counter.at, counter.amount, counter.window, counter.dirty = now, amount, window, true
  counter.expires = parts > 0 and now + min(ceil(parts / amount) + 1, life) or 0
end

function drain.catch_up(counter, amount, window, life)
  if counter.expires == 0 or not lower(counter, drained(max(0, now - counter.at), counter.amount, counter.window)) then
    return
  end
  counter.at = now
  if window ~= counter.window then
    counter.part = ceil(counter.part / counter.window * window)
    if counter.part == window then counter.whole, counter.part = counter.whole + 1, 0 end
  end
  if amount ~= counter.amount or window ~= counter.window then restart(counter, amount, window, life) end
end

local function drain_charge(counter, cost, _, _, a, b, c)
  local whole = min(MAX_TOTAL, counter.whole + cost)
  if whole == counter.whole then return end
  counter.whole = whole
  restart(counter, a, b, c)
end

local function drain_refund(counter, amount, charged_at, height, a, b, c, cost)
  if counter.expires == 0 then return end
  local whole, part = drained(max(0, now - charged_at), a, b)
  whole = max(cost, height - counter.extra) - whole
  if part > 0 then whole, part = whole - 1, b - part end
  if whole >= amount then whole, part = amount, 0 end
  if whole < 0 or whole + part == 0 then return end
  counter.extra = min(MAX_TOTAL, counter.extra + whole + min(part, 1))
  lower(counter, whole, part)
  restart(counter, a, b, c)
end

function drain.ready_at(counter)
  return counter.expires
end

-- Hold: `whole` counts its strikes, and `extra` is its mark.

local hold = {}

function hold.load(value, expires)
  local strikes, ends, mark = 0, 0, 0
  if value then strikes, ends, mark = read('<I6I6I6', value, 7) end
  return { expires = expires, whole = strikes, part = 0, kind = hold, ends = ends, extra = mark }
end

function hold.save(counter)
  return pack('<I6I6I6I6', counter.expires, counter.whole, counter.ends, counter.extra)
end

function hold.catch_up() end

local function hold_raise(counter, strikes, _, _, hold_for, keep_for, mark_in)
  counter.ends, counter.extra = max(counter.ends, now + hold_for), max(counter.extra, now + mark_in)
  counter.whole, counter.expires = max(counter.whole, strikes), max(counter.expires, now + keep_for)
  counter.dirty = true
end

local function hold_claim(counter, _, _, _, deadline)
  counter.ends, counter.expires, counter.dirty = deadline, deadline, true
end

function hold.ready_at(counter)
  return counter.ends
end

-- The steps, by their code.

local CHECK, CLAIM, CLEAR = 7, 9, 10
local KINDS = { tally, tally, ledger, ledger, drain, drain, hold, hold, hold }
local CHARGES, REFUNDS = { true, false, true, false, true }, { false, true, false, true, false, true }
local CHANGES = {
  tally_charge, tally_refund, ledger_charge, ledger_refund, drain_charge, drain_refund,
  function() end, hold_raise, hold_claim,
}
local CELL, READING = '<I2BBBI6I6I6I6I6I6I6', '<BI6I6I6I6'

local values = #KEYS > 0 and redis.call('MGET', unpack(KEYS)) or {}
local counters, cleared = {}, {}

local function load(key, kind)
  local value = values[key]
  local expires = value and read('<I6', value) or 0
  local counter = expires > now and kind.load(value, expires) or kind.load(false, 0)
  counters[key] = counter
  return counter
end

-- The cells of the operation at hand. Tables by field, because a table for each cell is slow.
local keys, codes, modes, fits, amounts, xs, ys, as, bs, cs, zs = {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}
local reply, replies = { pack('<I6', now) }, 1
local cells, at, count, admitted = ARGV[2], 1, 0, true

while at < #cells do
  local key, code, mode, last, amount, x, y, a, b, c, z
  key, code, mode, last, amount, x, y, a, b, c, z, at = read(CELL, cells, at)
  local fit = true
  if code ~= CLEAR then
    local kind = KINDS[code]
    local counter = counters[key] or load(key, kind)
    kind.catch_up(counter, a, b, c)
    if CHARGES[code] then
      fit = counter.whole < x or (counter.whole == x and counter.part <= y)
    elseif code == CHECK then
      fit = counter.ends <= now
    elseif code == CLAIM then
      fit = counter.expires <= now and now < a
    end
  end
  if mode == ENFORCE and not fit then admitted = false end
  count = count + 1
  keys[count], codes[count], modes[count], fits[count] = key, code, mode, fit
  amounts[count], xs[count], ys[count], as[count], bs[count], cs[count], zs[count] = amount, x, y, a, b, c, z

  if last == 1 then
    for i = 1, count do
      key, code, fit, replies = keys[i], codes[i], fits[i], replies + 1
      local changes = admitted and fit and modes[i] ~= PEEK
      if code == CLEAR then
        if changes then counters[key], values[key], cleared[key] = nil, false, true end
        reply[replies] = pack(READING, 1, 0, 0, 0, 0)
      else
        local counter = counters[key]
        if changes and not (REFUNDS[code] and xs[i] < counter.born) then
          if CHARGES[code] and counter.whole + counter.part == 0 then counter.born = now end
          CHANGES[code](counter, amounts[i], xs[i], ys[i], as[i], bs[i], cs[i], zs[i])
        end
        local ready_at = counter.kind.ready_at(counter, not fit and xs[i])
        reply[replies] = pack(READING, fit and 1 or 0, counter.whole, counter.part, ready_at, counter.extra or 0)
      end
    end
    count, admitted = 0, true
  end
end

for key = 1, #KEYS do
  local counter = counters[key]
  local dirty = counter and counter.dirty
  if dirty and counter.expires > now then
    redis.call('SET', KEYS[key], counter.kind.save(counter), 'PX', counter.expires - now + slack)
  elseif dirty or cleared[key] then
    redis.call('DEL', KEYS[key])
  end
end
return table.concat(reply)
