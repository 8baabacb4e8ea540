-- Amounts that each lapse in their own time. A counter's value stays packed: a header, and then
-- the entries, the earliest lapse first. A check touches only the two ends.
local pack, read, sub, fmod, min = struct.pack, struct.unpack, string.sub, math.fmod, math.min
local HEADER, ENTRY, ENTRY_SIZE, MAX_TOTAL = '<xI6I6I6I6', '<I6I6', 12, 2 ^ 47

local function save(counter)
  return pack('<BI6I6I6I6', 2, counter.expires, counter.total, counter.born, counter.window) .. counter.entries
end

-- Moves every lapse by `shift`, for an edited window.
local function move(counter, shift)
  local entries, kept = counter.entries, {}
  counter.total, counter.expires, counter.dirty = 0, 0, save
  for at = 1, #entries, ENTRY_SIZE do
    local lapses, amount = read(ENTRY, entries, at)
    if lapses + shift > now then
      kept[#kept + 1] = pack(ENTRY, lapses + shift, amount)
      counter.total, counter.expires = counter.total + amount, lapses + shift
    end
  end
  counter.entries = table.concat(kept)
  counter.first = counter.total > 0 and read(ENTRY, counter.entries) or 0
end

-- `first` is the earliest lapse, or 0.
local function load(value)
  local expires, total, born, window, at = 0, 0, 0, 0, 1
  if value then expires, total, born, window, at = read(HEADER, value) end
  local first, entries = 0, ''
  if expires > now then
    local amount
    first, amount = read(ENTRY, value, at)
    while first <= now do
      total, at = total - amount, at + ENTRY_SIZE
      first, amount = read(ENTRY, value, at)
    end
    entries = sub(value, at)
  else
    expires, total = 0, 0
  end
  return { expires = expires, total = total, born = born, window = window, entries = entries, first = first, dirty = false }
end

local function look(step, counter, value)
  counter = counter or load(value)
  if counter.window ~= step.window then
    if counter.total > 0 then move(counter, step.window - counter.window) end
    counter.window = step.window
  end
  return counter, counter.total <= step.ceiling
end

-- When the total will be down to `ceiling`.
local function ready_at(counter, ceiling)
  local entries, total = counter.entries, counter.total
  for at = 1, #entries, ENTRY_SIZE do
    local lapses, amount = read(ENTRY, entries, at)
    total = total - amount
    if total <= ceiling then return lapses end
  end
end

local function charge(step, counter, changes, fits)
  if not fits then return counter.total, 0, ready_at(counter, step.ceiling), 0 end
  local total, cost = counter.total, step.amount
  if cost > MAX_TOTAL - total then cost = MAX_TOTAL - total end
  if not changes or cost == 0 then return total, 0, counter.first, 0 end

  -- From the end, past later entries, to the one in the same slot if there is one.
  local entries, lapses, amount = counter.entries, step.lapses, cost
  local before, after = #entries, #entries
  while before > 0 and counter.expires >= step.slot_start do
    local other_lapses, other_amount = read(ENTRY, entries, before - ENTRY_SIZE + 1)
    if other_lapses < step.slot_start then break end
    before = before - ENTRY_SIZE
    if other_lapses < step.slot_end then
      if other_lapses > lapses then lapses = other_lapses end
      amount = amount + other_amount
      break
    end
    after = before
  end
  local head = before == #entries and entries or sub(entries, 1, before)
  counter.entries = head .. pack(ENTRY, lapses, amount) .. (after == #entries and '' or sub(entries, after + 1))
  if total == 0 then counter.born = now end
  if before == 0 then counter.first = lapses end
  if lapses > counter.expires then counter.expires = lapses end
  counter.total, counter.dirty = total + cost, save
  return counter.total, 0, counter.first, 0
end

-- Only the few entries that the charge can have joined are unpacked and packed again.
local function take_back(counter, left, earliest, latest)
  local entries = counter.entries
  local from = #entries + 1
  while from > 1 and read(ENTRY, entries, from - ENTRY_SIZE) >= earliest do from = from - ENTRY_SIZE end
  local at, kept = from, ''
  while left > 0 and at < #entries do
    local lapses, amount = read(ENTRY, entries, at)
    if lapses > latest then break end
    local taken = min(left, amount)
    left, counter.total, at = left - taken, counter.total - taken, at + ENTRY_SIZE
    if amount > taken then kept = pack(ENTRY, lapses, amount - taken) end
  end
  if at == from then return end
  entries = sub(entries, 1, from - 1) .. kept .. sub(entries, at)
  counter.entries, counter.dirty = entries, save
  counter.first = #entries > 0 and read(ENTRY, entries) or 0
  counter.expires = #entries > 0 and read(ENTRY, entries, #entries - ENTRY_SIZE + 1) or 0
end

local function refund(step, counter, changes)
  if changes and step.lapses > now and step.charged_at >= counter.born then
    take_back(counter, step.amount, step.lapses, step.latest)
  end
  return counter.total, 0, counter.first, 0
end

return function(action, amount, x, _, _, window, lasts, width)
  if action == 0 then
    local slot_start = now + lasts - fmod(now + lasts, width)
    return {
      look = look, finish = charge, window = window, amount = amount, ceiling = x,
      lapses = now + lasts, slot_start = slot_start, slot_end = slot_start + width,
    }
  end
  return {
    look = look, finish = refund, window = window, amount = amount, ceiling = MAX_TOTAL,
    charged_at = x, lapses = x + lasts, latest = x + lasts + 2 * width,
  }
end
