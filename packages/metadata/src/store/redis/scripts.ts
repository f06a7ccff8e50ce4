import { HISTORY_BYTES, HISTORY_TRANSACTIONS } from '../limits.ts';

/**
 * Starts every script: checks that this Redis can be trusted, and works out the instance.
 * ARGV[1] is the channel that wakes readers, and ARGV[2] a random token to use if the store has none.
 *
 * The instance has three parts. The run id changes with a restart. The replication id changes with a
 * promotion, also of a former master that never restarted. The token is lost in a flush.
 */
const PRELUDE = `
local PREFIX = 'highwater:'
local HEAD, INDEX, HISTORY = PREFIX .. 'head', PREFIX .. 'keys', PREFIX .. 'changes'
local LEASES, LEASE = PREFIX .. 'leases', PREFIX .. 'lease:'

local info = redis.call('INFO', 'server') .. redis.call('INFO', 'replication') .. redis.call('INFO', 'memory')
local function fact(name)
  local _, last = string.find(info, '\\n' .. name .. ':', 1, true)
  return last and string.match(info, '^[^\\r]*', last + 1) or ''
end
if fact('redis_mode') == 'cluster' or fact('server_mode') == 'cluster' then
  return redis.error_reply('CLUSTERED this is a Redis Cluster')
end
if fact('role') ~= 'master' then return redis.error_reply('READONLY this is a replica') end
if fact('maxmemory') ~= '0' and string.find(fact('maxmemory_policy'), '^allkeys') then
  -- Once the policy is put right, the content is checked and the instance is new.
  redis.call('HDEL', HEAD, 'token')
  return redis.error_reply('EVICTS ' .. fact('maxmemory_policy'))
end

local function counter(name) return tonumber(redis.call('HGET', HEAD, name) or 0) end
local function ring() redis.call('PUBLISH', ARGV[1], '') end
local function instance()
  return fact('run_id') .. ':' .. fact('master_replid') .. ':' .. redis.call('HGET', HEAD, 'token')
end

-- Keys and values in turn, or nil if a key has vanished.
local function content()
  local keys, flat = redis.call('SMEMBERS', INDEX), {}
  if #keys ~= counter('keyCount') then return nil end
  for index, key in ipairs(keys) do
    local value = redis.call('GET', PREFIX .. key)
    if not value then return nil end
    flat[2 * index - 1], flat[2 * index] = key, value
  end
  return flat
end

-- The services can refill an empty store, but could not tell one with holes from the truth.
local function startAgain()
  if not content() then
    for _, key in ipairs(redis.call('SMEMBERS', INDEX)) do redis.call('DEL', PREFIX .. key) end
    redis.call('DEL', INDEX, HEAD)
  end
  redis.call('DEL', HISTORY)
  redis.call('HSET', HEAD, 'token', ARGV[2], 'historyBytes', 0)
  ring()
end
if redis.call('HEXISTS', HEAD, 'token') == 0 then startAgain() end
`;

/** Replies with the instance. */
export const CHECK = `${PRELUDE}
return instance()
`;

/** Takes the reader's instance and revision, and the lease prefixes as JSON. */
export const READ = `${PRELUDE}
local after, changes, snapshot = tonumber(ARGV[4]), {}, 1
local behind = counter('revision') - after
if ARGV[3] == instance() and behind >= 0 and behind <= redis.call('XLEN', HISTORY) then
  for index, entry in ipairs(redis.call('XRANGE', HISTORY, string.format('%d', after + 1), '+')) do
    changes[index] = entry[2][2]
  end
  if #changes == behind then snapshot = 0 end
end
if snapshot == 1 then
  changes = content()
  if not changes then
    startAgain()
    changes = {}
  end
end

local leases, prefixes = {}, cjson.decode(ARGV[5])
for _, name in ipairs(redis.call('SMEMBERS', LEASES)) do
  local lease = redis.call('HMGET', LEASE .. name, 'holder', 'value')
  if not lease[1] then redis.call('SREM', LEASES, name) end
  for _, prefix in ipairs(prefixes) do
    if lease[1] and string.sub(name, 1, #prefix) == prefix then
      leases[#leases + 1] = { name, lease[1], lease[2] }
      break
    end
  end
end
return { instance(), counter('revision'), counter('leaseRevision'), snapshot, changes, leases }
`;

/** Takes the expected instance and revision, and the changes as JSON. */
export const TRANSACT = `${PRELUDE}
if ARGV[3] ~= instance() or tonumber(ARGV[4]) ~= counter('revision') then return 0 end
local changes = cjson.decode(ARGV[5])

-- Redis undoes nothing, and refuses a script for lack of memory only at its first write: this one.
redis.call('XADD', HISTORY, string.format('%d-0', counter('revision') + 1), 'changes', ARGV[5])
redis.call('HINCRBY', HEAD, 'revision', 1)
local added = 0
for _, change in ipairs(changes) do
  if change[2] == cjson.null then
    redis.call('DEL', PREFIX .. change[1])
    added = added - redis.call('SREM', INDEX, change[1])
  else
    redis.call('SET', PREFIX .. change[1], change[2])
    added = added + redis.call('SADD', INDEX, change[1])
  end
end
redis.call('HINCRBY', HEAD, 'keyCount', added)

local length, bytes = redis.call('XLEN', HISTORY), counter('historyBytes') + #ARGV[5]
while length > ${HISTORY_TRANSACTIONS} or (length > 0 and bytes > ${HISTORY_BYTES}) do
  bytes = bytes - #redis.call('XRANGE', HISTORY, '-', '+', 'COUNT', 1)[1][2][2]
  length = length - redis.call('XTRIM', HISTORY, 'MAXLEN', length - 1)
end
redis.call('HSET', HEAD, 'historyBytes', length > 0 and bytes or 0)
ring()
return 1
`;

/** Takes the name, holder, value and time to live, and then the holder that it may replace, if any. */
export const CLAIM_LEASE = `${PRELUDE}
local name, holder, value = ARGV[3], ARGV[4], ARGV[5]
local current = redis.call('HMGET', LEASE .. name, 'holder', 'value')
if current[1] and current[1] ~= holder and current[1] ~= ARGV[7] then return current end
redis.call('HSET', LEASE .. name, 'holder', holder, 'value', value)
redis.call('PEXPIRE', LEASE .. name, ARGV[6])
redis.call('SADD', LEASES, name)
if current[1] ~= holder then
  redis.call('HINCRBY', HEAD, 'leaseRevision', 1)
  ring()
end
return { holder, value }
`;

/** Takes the name and the holder. */
export const RELEASE_LEASE = `${PRELUDE}
if redis.call('HGET', LEASE .. ARGV[3], 'holder') ~= ARGV[4] then return 0 end
redis.call('DEL', LEASE .. ARGV[3])
redis.call('SREM', LEASES, ARGV[3])
redis.call('HINCRBY', HEAD, 'leaseRevision', 1)
ring()
return 1
`;
