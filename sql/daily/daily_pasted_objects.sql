-- One row per object that was rebuilt from a table or a description.
-- key: cluster, subject
select cluster, ref(kind, namespace, name) as subject, bool_or(starts_with(uid, 'pasted-with-events/')) as are_events_shown
from stg_records
where origin = 'inferred' and is_pasted_uid(uid)
group by all
