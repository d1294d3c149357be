-- The phases of the period's node starts, by pool.
select
    node_pool,
    phase,
    count(*) as nodes,
    median(phase_seconds) as p50_seconds,
    max(phase_seconds) as max_seconds,
    max(usual_seconds) as usual_seconds,
    arg_max(coalesce(node, node_claim), (phase_seconds, coalesce(node, node_claim)))
        filter (phase_seconds is not null) as slowest_node
from node_phases
where started_at >= $start and started_at < $end
group by node_pool, phase, phase_order
order by max(max(phase_seconds)) over (partition by node_pool) desc, node_pool, phase_order
limit 140
