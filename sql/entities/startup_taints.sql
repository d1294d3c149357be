-- One row per stretch in which a Ready node kept a start-up taint.
-- key: cluster, node_uid, taint, stretch
with held as (
    select
        states.*,
        unnest(taints) as taint,
        claimed_taints
    from node_states as states
    inner join node_identities using (cluster, node_uid)
    where is_ready and len(taints) > 0
),

stretches as (
    select
        *,
        -- Consecutive states keep the same distance to their rank.
        position - row_number() over (partition by cluster, node_uid, taint order by position) as stretch
    from held
    where startup_taint_owner(taint) is not null or list_contains(claimed_taints, taint)
)

select
    cluster,
    node_uid,
    node,
    taint,
    stretch,
    coalesce(startup_taint_owner(taint), 'the agent that the NodePool''s startupTaints are meant for') as owner,
    -- For a node first seen like this, the taint is taken to have been there since it became Ready.
    arg_min(if(position = 1, greatest(started_at, ready_changed_at), started_at), position) as started_at,
    min(seen_from) as seen_from,
    arg_max_null(ended_at, position) as ended_at,
    max(held_until) as held_until,
    bool_or(is_current) as is_current
from stretches
group by cluster, node_uid, node, taint, stretch
