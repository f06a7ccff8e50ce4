import { HISTORY_BYTES, HISTORY_TRANSACTIONS } from '../limits.ts';

const PREFIX = 'highwater:';

/**
 * The first four keys of every call: the counters, the set of all paths, the stream of changes, and the set of lease
 * names.
 */
export const COMMON_KEYS = ['head', 'keys', 'changes', 'leases'].map((name) => PREFIX + name);
export const valueKey = (path: string): string => PREFIX + path;
export const leaseKey = (name: string): string => `${PREFIX}lease:${name}`;

/**
 * Redis requires a call to declare every key that its script touches, but only Redis knows which values and
 * leases exist. A script that needs an undeclared key changes nothing more, and replies with this listing.
 */
export type Listing = [tag: 'listing', revision: number, paths: string[], leaseNames: string[]];

export const isListing = (reply: unknown): reply is Listing =>
  Array.isArray(reply) && reply[0] === 'listing' && reply.length === 4;

/**
 * Starts every script: checks that this Redis can be trusted, and works out the instance.
 * ARGV[1] is the channel that wakes readers, and ARGV[2] a random token to use if the store has none.
 * ARGV[3] is the revision of the listing whose paths the call declares, or empty.
 *
 * The instance has three parts. The run id changes with a restart. The replication id changes with a
 * promotion, also of a former master that never restarted. The token is lost in a flush.
 */
const PRELUDE = `
local HEAD, INDEX, HISTORY, LEASES = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local PREFIX, LEASE = '${valueKey('')}', '${leaseKey('')}'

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
local function notify() redis.call('PUBLISH', ARGV[1], '') end
local function instance()
  return fact('run_id') .. ':' .. fact('master_replid') .. ':' .. redis.call('HGET', HEAD, 'token')
end

local declared = {}
for _, key in ipairs(KEYS) do declared[key] = true end
local function declares(prefix, names)
  for _, name in ipairs(names) do
    if not declared[prefix .. name] then return false end
  end
  return true
end
local function listing(paths) return { 'listing', counter('revision'), paths, redis.call('SMEMBERS', LEASES) } end

-- Returns alternating paths and values, or nil if a key has vanished. An undeclared path takes its value from recent.
local function content(paths, recent)
  if #paths ~= counter('keyCount') then return nil end
  local flat = {}
  for index, path in ipairs(paths) do
    local value
    if declared[PREFIX .. path] then value = redis.call('GET', PREFIX .. path) else value = recent[path] end
    if not value then return nil end
    flat[2 * index - 1], flat[2 * index] = path, value
  end
  return flat
end

-- Starts a new instance. A store with missing keys is emptied: a recovery refills it, and would not notice holes.
local function startAgain(paths)
  if not content(paths, {}) then
    for _, path in ipairs(paths) do redis.call('DEL', PREFIX .. path) end
    redis.call('DEL', INDEX, HEAD)
  end
  redis.call('DEL', HISTORY)
  redis.call('HSET', HEAD, 'token', ARGV[2], 'historyBytes', 0)
  notify()
end
if redis.call('HEXISTS', HEAD, 'token') == 0 then
  local paths = redis.call('SMEMBERS', INDEX)
  if not declares(PREFIX, paths) then return listing(paths) end
  startAgain(paths)
end
`;

/** Checks that this Redis can be used, and replies with the instance. */
export const CHECK = `${PRELUDE}
return instance()
`;

/** Implements `read`. Its arguments are the reader's instance and revision, and the lease prefixes as JSON. */
export const READ = `${PRELUDE}
local after, changes, snapshot = tonumber(ARGV[5]), {}, 1
local behind = counter('revision') - after
if ARGV[4] == instance() and behind >= 0 and behind <= redis.call('XLEN', HISTORY) then
  for index, entry in ipairs(redis.call('XRANGE', HISTORY, string.format('%d', after + 1), '+')) do
    changes[index] = entry[2][2]
  end
  if #changes == behind then snapshot = 0 end
end
local leaseNames = redis.call('SMEMBERS', LEASES)
local paths = snapshot == 1 and redis.call('SMEMBERS', INDEX) or {}
if not declares(LEASE, leaseNames) then return listing(paths) end

if snapshot == 1 then
  -- Paths added since the listing are read from the history, so that a busy writer cannot starve a snapshot.
  local recent = {}
  if ARGV[3] ~= '' then
    for _, entry in ipairs(redis.call('XRANGE', HISTORY, string.format('%d', ARGV[3] + 1), '+')) do
      for _, change in ipairs(cjson.decode(entry[2][2])) do
        recent[change[1]] = change[2] ~= cjson.null and change[2] or nil
      end
    end
  end
  changes = content(paths, recent)
  if not changes then
    if not declares(PREFIX, paths) then return listing(paths) end
    startAgain(paths)
    changes = {}
  end
end

local leases, prefixes = {}, cjson.decode(ARGV[6])
for _, name in ipairs(leaseNames) do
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

/** Implements `transact`. Its arguments are the expected instance and revision, and the changes as JSON. */
export const TRANSACT = `${PRELUDE}
if ARGV[4] ~= instance() or tonumber(ARGV[5]) ~= counter('revision') then return 0 end
local changes = cjson.decode(ARGV[6])

-- Redis undoes nothing, and refuses a script for lack of memory only at its first write: this one.
redis.call('XADD', HISTORY, string.format('%d-0', counter('revision') + 1), 'changes', ARGV[6])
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

local length, bytes = redis.call('XLEN', HISTORY), counter('historyBytes') + #ARGV[6]
while length > ${HISTORY_TRANSACTIONS} or (length > 0 and bytes > ${HISTORY_BYTES}) do
  bytes = bytes - #redis.call('XRANGE', HISTORY, '-', '+', 'COUNT', 1)[1][2][2]
  length = length - redis.call('XTRIM', HISTORY, 'MAXLEN', length - 1)
end
redis.call('HSET', HEAD, 'historyBytes', length > 0 and bytes or 0)
notify()
return 1
`;

/** Implements `acquireLease`. Its arguments are the name, holder, value and time to live, and any holder to replace. */
export const ACQUIRE_LEASE = `${PRELUDE}
local name, holder, value = ARGV[4], ARGV[5], ARGV[6]
local current = redis.call('HMGET', LEASE .. name, 'holder', 'value')
if current[1] and current[1] ~= holder and current[1] ~= ARGV[8] then return current end
redis.call('HSET', LEASE .. name, 'holder', holder, 'value', value)
redis.call('PEXPIRE', LEASE .. name, ARGV[7])
redis.call('SADD', LEASES, name)
if current[1] ~= holder then
  redis.call('HINCRBY', HEAD, 'leaseRevision', 1)
  notify()
end
return { holder, value }
`;

/** Implements `releaseLease`. Its arguments are the name and the holder. */
export const RELEASE_LEASE = `${PRELUDE}
if redis.call('HGET', LEASE .. ARGV[4], 'holder') ~= ARGV[5] then return 0 end
redis.call('DEL', LEASE .. ARGV[4])
redis.call('SREM', LEASES, ARGV[4])
redis.call('HINCRBY', HEAD, 'leaseRevision', 1)
notify()
return 1
`;
