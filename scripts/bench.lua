-- The load for wrk. Arguments: the kind of request, the token, and a file of API keys.
-- Each request is from one of the keys, one of 10,000 addresses and one of 10,000 users.
local prepared, pending, sent, headers, flooding = {}, {}, 0, {}, false

local function check(key, ip, user, more)
  return string.format('{"key":"%s","ip":"%s","user":"%s"%s}', key, ip, user, more or '')
end

local function post(path, body)
  return wrk.format('POST', path, headers, body)
end

local kinds = {}

function kinds.check(key, ip, user)
  return post('/v1/check', check(key, ip, user))
end

function kinds.hot(_, _, _, _, keys)
  return kinds.check(keys[1], '198.18.0.1', 'user')
end

function kinds.reserve(key, ip, user)
  return post('/v1/check', check(key, ip, user, ',"reserve":"10s"'))
end

function kinds.batch(_, _, _, client)
  local checks = {}
  for i = 1, 100 do checks[i] = check(client()) end
  return post('/v1/check/batch', '{"checks":[' .. table.concat(checks, ',') .. ']}')
end

function kinds.gateway(key, ip)
  local token = headers.Authorization
  return wrk.format('GET', '/v1/forward-auth', { ['X-Ebbgate-Token'] = token, ['X-API-Key'] = key, ['X-Forwarded-For'] = ip })
end

function kinds.login(_, ip, user)
  return post('/v1/login/attempt', string.format('{"tenant":"t1","account":"%s","ip":"%s"}', user, ip))
end

function kinds.limitador(key, ip, user)
  local body = '{"namespace":"t1","delta":1,"response_headers":"DraftVersion03","values":%s}'
  return post('/check_and_report', string.format(body, check(key, ip, user)))
end

-- wrk finds its hooks among the globals.
-- selene: allow(unused_variable, unscoped_variables)
function init(arguments)
  local keys = {}
  for key in io.lines(arguments[3]) do keys[#keys + 1] = key end
  headers = { Authorization = 'Bearer ' .. arguments[2], ['Content-Type'] = 'application/json' }
  local function client()
    local address = math.random(0, 9999)
    return keys[math.random(#keys)], string.format('198.18.%d.%d', address / 256, address % 256), 'user' .. math.random(10000)
  end
  if arguments[1] == 'flood' then
    flooding = true
    return
  end
  math.randomseed(1)
  for i = 1, arguments[1] == 'batch' and 500 or 50000 do
    local key, ip, user = client()
    prepared[i] = kinds[arguments[1]](key, ip, user, client, keys)
  end
  -- Reading replies slows wrk down, so only the load that needs them does it.
  if arguments[1] == 'reserve' then
    function response(_, _, body)
      local reservation = body:match('"reservation":"[^"]*"')
      if reservation then pending[#pending + 1] = post('/v1/settle', '{' .. reservation .. ',"cost":{"requests":0}}') end
    end
  end
end

-- selene: allow(unused_variable, unscoped_variables)
function request()
  sent = sent + 1
  if flooding then
    local checks = {}
    for i = 1, 100 do
      checks[i] = string.format('{"tenant":"flooded","ip":"2001:%x:%x:%x::1"}', sent / 65536, sent % 65536, i)
    end
    return post('/v1/check/batch', '{"checks":[' .. table.concat(checks, ',') .. ']}')
  end
  return table.remove(pending) or prepared[sent % #prepared + 1]
end

-- selene: allow(unused_variable, unscoped_variables)
function done(summary, latency)
  local failed = summary.errors.status + summary.errors.read + summary.errors.write + summary.errors.timeout
  print('result', summary.requests, summary.duration, latency:percentile(50), latency:percentile(99), failed)
end
