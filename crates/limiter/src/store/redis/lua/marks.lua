-- Numbered marks that can each be claimed once: a header, and then a bit for each.
local pack, read, byte, char, sub = struct.pack, struct.unpack, string.byte, string.char, string.sub
local HEADER, UNCLAIMED = '<xI6I6', string.rep('\0', 192)

local function save(counter)
  return pack('<BI6I6', 5, counter.expires, counter.turn) .. counter.claimed
end

local function look(step, counter, value)
  if not counter then
    counter = { expires = 0, turn = 0, claimed = UNCLAIMED }
    if value and read(HEADER, value) > now then
      local expires, turn, at = read(HEADER, value)
      counter.expires, counter.turn, counter.claimed = expires, turn, sub(value, at)
    end
  end
  local free = step.turn > counter.turn
    or (step.turn == counter.turn and byte(counter.claimed, step.at) % (2 * step.bit) < step.bit)
  return counter, free and now < step.deadline
end

local function finish(step, counter, changes)
  if changes then
    local claimed, at = step.turn == counter.turn and counter.claimed or UNCLAIMED, step.at
    counter.claimed = sub(claimed, 1, at - 1) .. char(byte(claimed, at) + step.bit) .. sub(claimed, at + 1)
    counter.turn, counter.expires, counter.dirty = step.turn, math.max(counter.expires, step.deadline), save
  end
  return 0, 0, 0, counter.turn
end

return function(_, mark, turn, deadline)
  return { look = look, finish = finish, turn = turn, deadline = deadline, at = math.floor(mark / 8) + 1, bit = 2 ^ (mark % 8) }
end
