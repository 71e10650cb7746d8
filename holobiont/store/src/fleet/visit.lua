local after, wish, bid, known_term = tonumber(take()), take(), take(), tonumber(take())
local edited, edits_read = tonumber(take()), tonumber(take())

if known_term > term then
  holder, term, expiry, closes, handed = '', known_term, 0, nil, false
  redis.call('HSET', state, 'holder', '', 'term', term, 'until', 0, 'handed', 0)
  redis.call('HDEL', state, 'closes')
end

if bid ~= '' and holder ~= me and expiry <= now then
  if holder == '' and handed then
    crown(me, true)
  else
    -- An election whose winner has not come for the crown is held again.
    if not closes or math.abs(now - closes) > ELECTION_MS then
      closes = now + ELECTION_MS
      redis.call('HSET', state, 'closes', closes)
      redis.call('DEL', bids)
    end
    redis.call('ZADD', bids, bid, me)
    if now >= closes and redis.call('ZREVRANGE', bids, 0, 0)[1] == me then crown(me, false) end
  end
end

-- Versions have one length, so that they compare as text.
local versions = redis.call('HMGET', state, 'version0', 'version1', 'version2', 'version3', 'version4')
local editions, news = {}, {}
for part = 0, PARTS - 1 do
  local own, version = take(), versions[part + 1]
  versions[part + 1] = version or '0'
  if own ~= '' and version then
    if version > own then editions[#editions + 1] = { part, version, redis.call('HGET', state, 'part' .. part) } end
    if part == edited and version >= own then news = read(edits, version > own and 0 or edits_read) end
  end
end

local stored = tonumber(redis.call('HGET', sent, me)) or 0
if stored >= after and taken < #ARGV then
  while taken < #ARGV and log_bytes < LOG_BYTES + part_bytes do
    local seq, batch = tonumber(take()), take()
    if seq > stored then
      append(batch)
      stored = seq
    end
  end
  redis.call('HSET', sent, me, stored)
end

local answer = redis.call('HGET', answers, me)
if answer then
  redis.call('HDEL', answers, me)
elseif wish ~= '' then
  redis.call('HSET', wishes, me, wish)
end

return { stored, term, holder == me and { beat, handed and 1 or 0, versions }, editions, news, answer }
