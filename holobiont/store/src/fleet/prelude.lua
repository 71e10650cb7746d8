-- What the scripts begin with. The core's `fleet::Store` says what `visit` and `rule` do.
local state, log, edits, sent, wishes, answers, bids = unpack(KEYS)
local me, now = ARGV[2], tonumber(ARGV[1])
if not now then
  local time = redis.call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000)
end

local taken = 2
local function take()
  taken = taken + 1
  return ARGV[taken]
end

local lease = redis.call('HMGET', state, 'holder', 'term', 'beat', 'until', 'closes', 'handed', 'log', 'parts')
local holder, term, beat = lease[1] or '', tonumber(lease[2]) or 0, tonumber(lease[3]) or 0
local expiry, closes, handed = tonumber(lease[4]) or 0, tonumber(lease[5]), lease[6] == '1'
local log_bytes, part_bytes = tonumber(lease[7]) or 0, tonumber(lease[8]) or 0

local function crown(queen, is_handed)
  holder, term, beat, handed = queen, term + 1, 0, is_handed
  redis.call('HSET', state, 'holder', queen, 'term', term, 'beat', 0, 'until', now + LEASE_MS, 'handed', handed and 1 or 0)
  redis.call('HDEL', state, 'closes')
  redis.call('DEL', bids)
end

local function append(entry)
  redis.call('RPUSH', log, entry)
  log_bytes = redis.call('HINCRBY', state, 'log', #entry)
end

local function publish(part, version, bytes)
  redis.call('HINCRBY', state, 'parts', #bytes - redis.call('HSTRLEN', state, 'part' .. part))
  redis.call('HSET', state, 'version' .. part, version, 'part' .. part, bytes)
end

-- The entries of a list from `first` on, up to about a megabyte.
local function read(list, first)
  local entries, bytes = {}, 0
  while bytes < 1048576 do
    local page = redis.call('LRANGE', list, first + #entries, first + #entries + 31)
    for _, entry in ipairs(page) do
      if bytes >= 1048576 then break end
      entries[#entries + 1], bytes = entry, bytes + #entry
    end
    if #page < 32 then break end
  end
  return entries
end
