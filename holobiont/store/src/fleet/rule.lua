local own_term, own_beat, has_read = tonumber(take()), tonumber(take()), tonumber(take())
-- The fence.
if holder ~= me or term ~= own_term or beat ~= own_beat or redis.call('LLEN', log) < has_read then return false end

local trim = tonumber(take())
if trim then
  redis.call('LTRIM', log, has_read, -1)
  has_read = 0
  redis.call('HSET', state, 'log', redis.call('LLEN', log) > 0 and math.max(log_bytes - trim, 0) or 0)
end

for _ = 1, take() do publish(take(), take(), take()) end
if take() == '1' then redis.call('DEL', edits) end
for _ = 1, take() do redis.call('RPUSH', edits, take()) end
for _ = 1, take() do append(take()) end
for _ = 1, take() do
  local replica = take()
  redis.call('HSET', answers, replica, take())
  redis.call('HDEL', wishes, replica)
end
for _ = 1, take() do
  local replica = take()
  for _, hash in ipairs({ sent, wishes, answers }) do redis.call('HDEL', hash, replica) end
end

local stay_ms, heir = tonumber(take()), take()
if stay_ms then
  redis.call('HSET', state, 'beat', beat + 1, 'until', now + stay_ms)
  if closes then redis.call('HDEL', state, 'closes') end
elseif heir ~= '' then
  crown(heir, true)
else
  redis.call('HSET', state, 'holder', '', 'until', 0, 'handed', 1)
end

local entries = read(log, has_read)
return { entries, redis.call('LLEN', log) > has_read + #entries and 1 or 0, redis.call('HGETALL', wishes) }
