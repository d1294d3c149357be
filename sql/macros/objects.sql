-- A kind in lower case, from any of kubectl's spellings: `svc`, `services`, `ingresses.networking.k8s.io`.
create macro kind_meant(word) as case lower(split_part(word, '.', 1))
    when 'no' then 'node' when 'po' then 'pod' when 'svc' then 'service' when 'gtw' then 'gateway'
    when 'ing' then 'ingress' when 'ingresses' then 'ingress' when 'deploy' then 'deployment' when 'ds' then 'daemonset'
    when 'sts' then 'statefulset' when 'rs' then 'replicaset' when 'cj' then 'cronjob'
    when 'pvc' then 'persistentvolumeclaim' when 'pdb' then 'poddisruptionbudget'
    else regexp_replace(lower(split_part(word, '.', 1)), '([^s])s$', '\1')
end;

-- Whether a reference is the object that a user means by `kind/name` or `kind/namespace/name`.
create macro is_object(reference, wanted) as
    lower(split_part(reference, '/', 1)) = kind_meant(split_part(wanted, '/', 1))
    and split_part(reference, '/', -1) = split_part(wanted, '/', -1)
    and (len(string_split(wanted, '/')) < 3 or split_part(reference, '/', 2) = split_part(wanted, '/', 2));

-- Whether the end of a pool's name looks chosen by a person, as `spot` or `arm64`, and not drawn at random.
create macro is_chosen_word(ending) as regexp_matches(
    ending, 'spot|[cgt]pu|mem|a(rm|md)|(rm|md)64|x86|gen\d|high|low|big|fast|slow|mini|prod|test|dev|blue|main|user|work|apps|jobs|data|pool|win|[a-z]{5,}'
);

-- The reasons of Events that announce a node's end.
create macro is_node_removal(reason) as
    reason in ('RemovingNode', 'DeletingNode', 'DisruptionTerminating', 'ScaleDown', 'SpotInterrupted', 'PreemptScheduled');

-- ReplicaSets and Jobs may not be in the data, so their owners are read from their names.
create macro workload_of(kind, namespace, name) as case
    when kind = 'ReplicaSet' and regexp_matches(name, '-[bcdfghj-np-tv-xz2-9]{6,10}$') then ref('Deployment', namespace, regexp_replace(name, '-\w+$', ''))
    when kind = 'Job' and regexp_matches(name, '-\d{8,10}$') then ref('CronJob', namespace, regexp_replace(name, '-\d+$', ''))
    else ref(kind, namespace, name)
end;

-- Whether a CSI driver's name, such as `ebs.csi.aws.com`, has a word in common with a workload, such as `ebs-csi-controller`.
create macro is_workload_of_driver(workload, driver) as list_has_any(
    [
        word for word in regexp_split_to_array(lower(driver), '[^a-z0-9]+')
        if word not in ('csi', 'com', 'io', 'org', 'net', 'k8s', 'kubernetes', 'aws', 'azure', 'driver', 'storage', 'system', 'kube', 'ceph', 'rook', 'node', 'agent', '')
    ],
    regexp_split_to_array(regexp_replace(lower(workload), 'azure(disk|file)|(rbd|cephfs)plugin|(pd)csi', '\1\2\3'), '[^a-z0-9]+')
);

-- Of an object that was rebuilt from a table or a description. What it lacks may only have been cut off.
create macro is_pasted_uid(uid) as starts_with(uid, 'pasted');
