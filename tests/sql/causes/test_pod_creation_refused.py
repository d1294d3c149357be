from tests.objects import condition
from tests.pod_stories import BoundPod, assert_says, refused, workload
from tests.scenario import DAY, at
from tests.shared_lake import in_shared_lake

CART = "Deployment/shop/cart"
REPLICA_SET = "ReplicaSet/shop/cart-6d4f8b7c9d"
QUOTA = 'pods "cart-x" is forbidden: exceeded quota: compute, requested: cpu=1, used: cpu=4, limited: cpu=4'
NEXT_STEPS = {
    QUOTA: "raise the quota",
    'pods "a-x" is forbidden: failed quota: compute: must specify limits.cpu': "set the requests and limits",
    'pods "a-" is forbidden: error looking up service account shop/a: serviceaccount "a" not found': "ServiceAccount",
    'pods "quota-api-x" is forbidden: violates PodSecurity "restricted:latest": privileged': "meet the policy",
    'admission webhook "policy.example.com" denied the request: no latest tag': "meet the policy",
    "insufficient quota to match these scopes: [{PriorityClass In [system-node-critical]}]": "priority class",
    "etcdserver: mvcc: database space exceeded": "Cluster operator",
}


@in_shared_lake
def test_it_quotes_the_refusal(given):
    refused(given, "cart", QUOTA)
    yield

    assert given.incidents() == [("pod_creation_refused", CART, "confirmed", "open")]
    assert_says(given, "summary", "exceeded quota: compute", "limited: cpu=4")


@in_shared_lake
def test_each_refusal_has_its_next_step(given):
    for number, refusal in enumerate(NEXT_STEPS):
        refused(given, "cart", refusal, number, namespace=f"team{number}")
    yield

    told = zip(NEXT_STEPS.values(), given.incidents("next_step"), strict=True)
    assert [step for wanted, (step,) in told if wanted not in step] == []


@in_shared_lake
def test_it_recovers_when_the_pod_is_made(given):
    refused(given, "cart", QUOTA, end=600)
    yield

    assert given.incidents("cause, status, ended_at") == [("pod_creation_refused", "recovered", 600)]


@in_shared_lake
def test_a_dump_without_events_has_the_refusal_in_a_condition(given):
    given.is_dump = True
    refused(given, "cart", QUOTA, has_events=False)
    yield

    assert given.incidents() == [("pod_creation_refused", CART, "confirmed", "open")]


@in_shared_lake
def test_events_alone_stay_open_for_the_controllers_longest_back_off(given):
    given.sources = ["events"]
    given.repeat([0, 20, 80, 160, 330], REPLICA_SET, "FailedCreate", f"Error creating: {QUOTA}")
    yield

    assert given.incidents() == [("pod_creation_refused", CART, "confirmed", "open")]


@in_shared_lake
def test_one_quota_is_one_incident(given):
    refused(given, "cart", QUOTA)
    refused(given, "search", QUOTA, 100)
    yield

    assert given.incidents() == [("pod_creation_refused", None, "confirmed", "open")]


@in_shared_lake
def test_a_stateful_set_that_waits_its_turn_is_not_refused(given):
    given.put(0, workload("StatefulSet", "db", 3, 1))
    BoundPod(given, "db-0", owner="StatefulSet/db").runs(2, ready=False)
    yield

    assert given.incidents("cause") == [("container_failing",)]


@in_shared_lake
def test_a_stateful_set_without_any_pod_is_an_incident_until_its_first(given):
    empty = given.put(0, workload("StatefulSet", "db", 3, 0))
    given.change(600, empty, workload("StatefulSet", "db", 3, 1))
    BoundPod(given, "db-0", 600, owner="StatefulSet/db").runs(602)
    yield

    assert given.incidents("cause, status, started_at, ended_at") == [("unknown", "recovered", 0, 600)]


@in_shared_lake
def test_a_dump_without_events_shows_a_stateful_set_without_any_pod(given):
    given.is_dump = True
    given.put(0, workload("StatefulSet", "db", 3, 0))
    given.put(0, workload("StatefulSet", "stale-status", 1, 0))
    BoundPod(given, "stale-status-0", owner="StatefulSet/stale-status").runs(2)
    yield

    assert given.incidents("cause, status") == [("unknown", "open")]
    assert_says(given, "summary", "StatefulSet/shop/db")


@in_shared_lake
def test_a_refused_stateful_set_is_one_incident(given):
    given.put(0, workload("StatefulSet", "db", 3, 0))
    given.repeat(range(0, given.until, 60), "StatefulSet/shop/db", "FailedCreate", f"create Pod db-0 failed: {QUOTA}")
    yield

    assert given.incidents() == [("pod_creation_refused", "StatefulSet/shop/db", "confirmed", "open")]


@in_shared_lake
def test_conflicts_over_a_quotas_counter_are_no_refusal(given):
    given.is_dump = True
    conflict = 'Error creating: Operation cannot be fulfilled on resourcequotas "compute": the object has been modified'
    given.repeat([0, 500, 1100], REPLICA_SET, "FailedCreate", conflict)
    yield

    assert given.incidents() == []


@in_shared_lake
def test_in_a_dump_an_old_deployment_has_lacked_pods_only_since_it_was_available(given):
    given.is_dump = True
    given.put(-DAY, workload("Deployment", "cart", 3, 0, conditions=[condition("Available", False, at(100))]))
    yield

    assert given.incidents("cause, started_at") == [("unknown", 100)]


@in_shared_lake
def test_a_cron_job_that_cannot_create_its_job_is_this_too(given):
    refusal = 'Error creating job: jobs.batch "report-29551234" is forbidden: exceeded quota: jobs'
    given.repeat(range(0, given.until, 60), "CronJob/shop/report", "FailedCreate", refusal)
    yield

    assert given.incidents("cause, culprit, status") == [("pod_creation_refused", "CronJob/shop/report", "open")]
