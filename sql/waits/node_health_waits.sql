-- One row per stretch in which a node that had been usable was not Ready, or was under pressure.
-- key: cluster, wait_id
-- overdue: node_unhealthy_seconds
-- phrase: could not be used
-- threshold: node_unhealthy_seconds = 120: A node that was usable may be not Ready, or under pressure
with marked as (
    select
        states.*,
        not is_ready or len(pressures_of(pressures, taints)) > 0 as is_unhealthy,
        least(spec.deleting_since, list_min([real_time(taint.timeAdded) for taint in spec.taints if is_drain_taint(taint.key)])) as leaving_stamp
    from node_states as states
    inner join node_milestones using (cluster, node_uid)
    where position > last_starting_position and (not is_ready or len(pressures) > 0 or len(taints) > 0)
),

stretches as (
    select
        cluster,
        node_uid,
        node,
        max(node_pool) as pool,
        arg_min(if(is_start_seen, seen_from, least(if(is_ready, pressure_since, ready_changed_at), seen_from)), position) as started_at,
        arg_max_null(ended_at, position) as ended_at,
        coalesce(max(held_until), max(seen_from)) as known_until,
        bool_or(is_current) as is_current,
        arg_max(if(is_ready, 'It is under ' || names_text(pressures_of(pressures, taints)), 'It is not Ready'), position) as detail,
        min(least(seen_from, coalesce(leaving_stamp, if(position = 1, started_at, null))))
            filter (is_terminating or list_bool_or([is_drain_taint(taint) for taint in taints])) as leaving_since,
        stretch
    from (select *, position - row_number() over (partition by cluster, node_uid order by position) as stretch from marked where is_unhealthy)
    group by cluster, node_uid, node, stretch
),

-- A node that keeps coming back for a moment is no more use than one that stays away. In a dump only the Event's count shows it.
flapping as (
    select cluster, node_uid, stretch
    from stretches
    window lately as (partition by cluster, node_uid order by epoch(started_at) range between 1200 preceding and current row)
    qualify count(*) over lately >= 3 and sum(seconds_between(started_at, known_until)) over lately >= threshold('node_unhealthy_seconds')

    union

    select cluster, node_uid, stretch
    from (select *, 'Node/' || node as subject from stretches where is_current)
    inner join warnings using (cluster, subject)
    where reason = 'NodeNotReady' and is_recent(last_seen_at, known_until) and occurrences >= 5
        and seconds_between(first_seen_at, last_seen_at) between threshold('node_unhealthy_seconds') and 600 * occurrences
),

announced as (
    select cluster, node_uid, stretch from stretches
    semi join (select cluster as event_cluster, node as event_node, happened_at from node_events where is_node_removal(reason) and reason not in ('RemovingNode', 'DeletingNode'))
        on cluster = event_cluster and node = event_node
        and happened_at between plus_seconds(started_at, -900) and plus_seconds(started_at, threshold('node_unhealthy_seconds'))
),

waits as (
    select
        *,
        ref('Node', null, node) as subject,
        (seconds_between(started_at, known_until) >= threshold('node_unhealthy_seconds') or (cluster, node_uid, stretch) in (from flapping))
            -- A node that was being removed or drained beforehand gets half an hour. A removal that follows the outage excuses nothing.
            and (seconds_between(started_at, known_until) >= 1800 or not (
                coalesce(seconds_between(started_at, leaving_since) < threshold('node_unhealthy_seconds'), false)
                or (cluster, node_uid, stretch) in (select cluster, node_uid, stretch from announced)
            )) as is_overdue
    from stretches

    union all by name

    select *, 'An Event says that it is not Ready' as detail, seconds_between(started_at, known_until) >= threshold('node_unhealthy_seconds') as is_overdue
    from unseen_node_outages
)

select
    cluster,
    wait_id_of(cluster, subject, 'node_health', started_at, node_uid || '/' || stretch) as wait_id,
    subject,
    'node_health' as stage,
    started_at,
    ended_at,
    known_until,
    is_overdue,
    'capacity_lost' as impact,
    is_current,
    is_still_reported,
    pool,
    detail,
    [
        fact(started_at, subject, if(node_uid is null, 'event', 'object'), detail || '.'),
        fact(known_until, subject, if(node_uid is null, 'inference', 'object'), format(
            '{} after {}.', if(ended_at is null, 'Still so', 'Recovered or deleted'), duration_text(seconds_between(started_at, known_until))
        ))
    ] as evidence,
    node_uid
from waits
