-- Applies a batch of operations to counters: one read of every key, then at most one write of each.
-- `store/embedded` does the same in Rust, and must give the same answers. `cell.rs` says what each
-- step means, and `wire.rs` packs the distinct steps into ARGV[2] and the cells into ARGV[3].
--
-- Each kind of counter is a file that returns a function, which makes the step for an action:
--   step.look(step, counter, value)  lets time pass for the counter, or else for the one in the
--                                    stored value, and returns it and whether the step fits
--   step.finish(step, counter, changes, fits)  makes the change if told to, and returns the reading
-- A counter is a table with `expires`. When it needs writing, `dirty` is the function that packs it,
-- and that says whether the stored value has the same length and expiry.
-- `born` is when it was last charged while empty. A value begins with its kind: see `words.rs`.
local ENFORCE, PEEK, CLEAR = 0, 2, 0

-- A kind's file is run only if the batch has use for it.
local loaded = {}
local function kind_of(code)
  loaded[code] = loaded[code] or kinds[code]()
  return loaded[code]
end

local steps, at = {}, 1
while at < #ARGV[2] do
  local kind, action, mode, amount, x, y, z, a, b, c
  kind, action, mode, amount, x, y, z, a, b, c, at = struct.unpack('<BBBddddddd', ARGV[2], at)
  local step = kind == CLEAR and {} or kind_of(kind)(action, amount, x, y, z, a, b, c)
  step.enforces, step.changes = mode == ENFORCE, mode ~= PEEK
  steps[#steps + 1] = step
end

local call, byte, pack = redis.call, string.byte, struct.pack
local values = #KEYS > 0 and call('MGET', unpack(KEYS)) or {}

-- The last ARGV[4] keys are fences. If one is up nothing runs, and the reply is a list of those.
local fenced
for key = #KEYS - ARGV[4] + 1, #KEYS do
  if values[key] then
    fenced = fenced or {}
    fenced[#fenced + 1] = KEYS[key]
  end
end
if fenced then return fenced end

local counters, cleared = {}, {}
-- The cells of the operation at hand, by field, because a table for each cell is slow.
local cell_keys, cell_steps, cell_fits, count, admitted = {}, {}, {}, 0, true
local cells, reply, replies = ARGV[3], { pack('<d', now) }, 1

for start = 1, #cells, 5 do
  local key, key_high, step, step_high, last = byte(cells, start, start + 4)
  key, step = key + 256 * key_high, steps[step + 256 * step_high]
  local fits, look = true, step.look
  if look then counters[key], fits = look(step, counters[key], values[key]) end
  if not fits and step.enforces then admitted = false end
  count = count + 1
  cell_keys[count], cell_steps[count], cell_fits[count] = key, step, fits

  if last == 1 then
    for i = 1, count do
      key, step, fits = cell_keys[i], cell_steps[i], cell_fits[i]
      local changes, finish = admitted and fits and step.changes, step.finish
      if finish then
        reply[replies + i] = pack('<Bdddd', fits and 1 or 0, finish(step, counters[key], changes, fits))
      else
        if changes then counters[key], values[key], cleared[key] = nil, false, true end
        reply[replies + i] = pack('<Bdddd', 1, 0, 0, 0, 0)
      end
    end
    replies, count, admitted = replies + count, 0, true
  end
end

-- Turning a number into text is slow, and most counters of a batch expire together.
local lives = {}
for key = 1, #KEYS do
  local counter = counters[key]
  local save = counter and counter.dirty
  if save and counter.expires > now then
    local value, in_place = save(counter)
    if in_place then
      -- It takes a third of the time of a SET with an expiry.
      call('SETRANGE', KEYS[key], '0', value)
    else
      local life = lives[counter.expires]
      if not life then
        life = string.format('%d', counter.expires - now + slack)
        lives[counter.expires] = life
      end
      call('SET', KEYS[key], value, 'PX', life)
    end
  elseif save or cleared[key] then
    call('DEL', KEYS[key])
  end
end
return table.concat(reply)
