-- A replica leaves its settings when it connects, which is no state yet.
if redis.call('HLEN', state) > redis.call('HEXISTS', state, 'config') or redis.call('EXISTS', log) == 1 then return 0 end

-- As if a queen had stepped down: no loan is out, so the first replica to come needs no election.
redis.call('HSET', state, 'config', take(), 'handed', 1)
while taken < #ARGV do publish(take(), take(), take()) end
return 1
