-- One row per wait of a pod that the scheduler refused, with the moment at which its nodes are judged.
-- key: cluster, wait_id
-- table: as a view, its rules would be compiled for each reader
with refused as (
    select *, blockers_in(detail) as named_blockers
    from scheduling_waits
    where detail is not null and (is_overdue or is_current or waited_seconds >= 120)
)

select
    cluster, wait_id, started_at, detail, placement, requests, target_node, named_blockers,
    deciding_blockers(named_blockers) as reasons,
    not list_has_any(reasons, ['unschedulable', 'taint', 'node_selector', 'no_nodes']) as has_passed_a_node,
    -- Pods that ask for the same are matched with the nodes once.
    hash(cluster, placement, requests, target_node) as spec_key,
    -- The end of a wait shows its cure, and not its cause.
    if(is_current, known_until, greatest(started_at, floor_time(plus_seconds(started_at, waited_seconds / 2), 60))) as judged_at
from refused
