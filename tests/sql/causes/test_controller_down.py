from tests import objects
from tests.node_stories import (
    FULL,
    answer,
    controller,
    crash,
    daemon,
    deployment,
    log_errors,
    lose,
    pending,
    run,
    set_ready,
    tainted,
)
from tests.scenario import DAY, HOUR, WEB
from tests.shared_lake import in_shared_lake

CAUSE = "controller_down"
NAME = "aws-load-balancer-controller"
WORKLOAD = f"Deployment/kube-system/{NAME}"
FORBIDDEN = 'failed to list *v1.Ingress: forbidden: User "controller" cannot list resource "ingresses"'


def new_service(given, load_balancer_class="service.k8s.aws/nlb"):
    service = objects.service("web", has_address=False)
    service["spec"]["loadBalancerClass"] = load_balancer_class
    return given.put(200, service)


@in_shared_lake
def test_it_gives_the_pods_reason_its_last_error_and_what_waits(given):
    pod = crash(given, 100, controller(given, NAME))
    log_errors(given, [1100], pod, "unable to initialize AWS cloud: failed to get VPC ID")
    new_service(given)
    yield

    assert given.incidents("cause, culprit, confidence, status, impact") == [
        (CAUSE, WORKLOAD, "confirmed", "open", "no_address")
    ]
    for words in ("exited with code 1", "failed to get VPC ID", WEB):
        assert words in given.the_incident()["summary"]


@in_shared_lake
def test_it_ends_when_the_pod_is_ready(given):
    run(given, 700, crash(given, 100, controller(given, NAME)))
    yield

    assert given.incidents("cause, status, impact, ended_at") == [(CAUSE, "recovered", "not_reconciling", 700)]


@in_shared_lake
def test_in_a_dump_replicas_that_cannot_pull_their_image_are_one_incident(given):
    given.is_dump = True
    for suffix in ("bcdfg", "x2x4z"):
        owner = f"{NAME}-5d8f7c9b64"
        given.starting_pod(
            f"{owner}-{suffix}", 0, "a", "ImagePullBackOff", namespace="kube-system", owner=f"ReplicaSet/{owner}"
        )
    new_service(given)
    yield

    assert given.incidents() == [(CAUSE, WORKLOAD, "confirmed", "open")]


@in_shared_lake
def test_a_replica_that_crashes_beside_a_sound_one_is_not_this(given):
    crash(given, 100, controller(given, NAME))
    controller(given, NAME, "bcdfg")
    yield

    assert given.incidents("cause") == [("container_failing",)]


@in_shared_lake
def test_a_service_of_another_controller_does_not_wait_for_it(given):
    crash(given, 100, controller(given, NAME))
    new_service(given, "example.com/other")
    yield

    assert given.incidents("cause") == [(CAUSE,), ("lb_unclaimed",)]


@in_shared_lake
def test_scaled_to_zero_under_a_service_that_waits(given):
    deployment(given, -DAY, NAME, 2)
    deployment(given, 100, NAME, 0)
    new_service(given)
    yield

    assert given.incidents() == [(CAUSE, WORKLOAD, "confirmed", "open")]
    assert "kubectl scale deployment" in given.the_incident()["next_step"]


@in_shared_lake
def test_a_controller_that_runs_and_cannot_list_what_it_manages(given):
    log_errors(given, range(100, 1200, 40), controller(given, NAME), FORBIDDEN)
    yield

    assert given.incidents() == [(CAUSE, WORKLOAD, "confirmed", "open")]
    assert 'cannot list resource "ingresses"' in given.the_incident()["summary"]


@in_shared_lake
def test_a_cloud_controller_that_does_not_tolerate_the_nodes_that_wait_for_it(given):
    given.join("a", 0, cloud_init=None)
    owner = "cloud-controller-manager-5d8f7c9b64"
    reason = tainted(objects.UNINITIALIZED)
    pending(given, f"{owner}-x2x4z", 20, reason, namespace="kube-system", owner=f"ReplicaSet/{owner}")
    pending(given, "cart", 30, reason)
    yield

    assert given.incidents() == [(CAUSE, "Deployment/kube-system/cloud-controller-manager", "confirmed", "open")]
    assert f"does not tolerate {objects.UNINITIALIZED}" in given.the_incident()["summary"]


@in_shared_lake
def test_an_agent_that_crashes_is_behind_the_taint_that_it_should_remove(given):
    given.join("a", 0, taints=["ebs.csi.aws.com/agent-not-ready"])
    crash(given, 30, daemon(given, "ebs-csi-node", "a", 1))
    yield

    assert given.incidents() == [(CAUSE, "DaemonSet/kube-system/ebs-csi-node", "confirmed", "open")]


@in_shared_lake
def test_pods_that_lack_room_wait_for_an_autoscaler_that_crashes(given):
    crash(given, 100, controller(given, "karpenter"))
    pending(given, "cart", 200, FULL)
    yield

    assert given.incidents("cause, culprit") == [(CAUSE, "Deployment/kube-system/karpenter")]


@in_shared_lake
def test_but_not_for_karpenter_if_the_cloud_scales_their_pool(given):
    crash(given, 100, controller(given, "karpenter"))
    pending(given, "cart", 200, FULL, pool="system")
    yield

    assert given.incidents("cause") == [(CAUSE,), ("pods_unschedulable",)]


@in_shared_lake
def test_an_autoscaler_that_was_switched_off_long_ago_is_not_blamed_while_another_runs(given):
    deployment(given, -DAY, "cluster-autoscaler", 0)
    controller(given, "karpenter")
    pending(given, "cart", 200, FULL)
    yield

    assert given.incidents("cause") == [("pods_unschedulable",)]


@in_shared_lake
def test_a_controller_that_went_down_with_its_node_is_a_lost_node(given):
    lose(given, 100, given.old_node("a"))
    set_ready(given, 100, controller(given, NAME, node="a"), False)
    new_service(given)
    yield

    assert given.incidents("cause, culprit, impact") == [("node_lost", "Node/a", "no_address")]


@in_shared_lake
def test_a_service_that_had_waited_for_hours_before_the_crash_is_not_explained_by_it(given):
    given.until = 5 * HOUR
    crash(given, 4 * HOUR, controller(given, NAME))
    new_service(given)
    yield

    assert given.incidents("cause, impact") == [("lb_unclaimed", "no_address"), (CAUSE, "not_reconciling")]


@in_shared_lake
def test_a_pod_that_got_its_node_once_the_autoscaler_was_back_had_waited_for_it(given):
    run(given, 800, crash(given, 100, controller(given, "karpenter")))
    pod = pending(given, "cart", 200, FULL, wait=660)
    answer(given, [810], pod, "Nominated", "Pod should schedule on: nodeclaim/general-bcdfg")
    yield

    assert given.incidents("cause, status, ended_at") == [(CAUSE, "recovered", 860)]


@in_shared_lake
def test_in_a_dump_a_crash_loop_is_older_than_it_looks(given):
    given.is_dump, given.until = True, 5 * HOUR
    crash(given, 4 * HOUR, controller(given, NAME))
    new_service(given)
    yield

    assert given.incidents("cause") == [(CAUSE,)]


@in_shared_lake
def test_a_controller_that_has_no_room_is_behind_what_waits_for_it(given):
    owner = f"{NAME}-5d8f7c9b64"
    pending(given, f"{owner}-x2x4z", 100, FULL, namespace="kube-system", owner=f"ReplicaSet/{owner}")
    new_service(given)
    yield

    assert given.incidents() == [(CAUSE, WORKLOAD, "confirmed", "open")]
    assert "Insufficient cpu" in given.the_incident()["summary"]


@in_shared_lake
def test_a_dump_shows_the_sound_replica_too(given):
    given.is_dump = True
    crash(given, 100, controller(given, NAME))
    controller(given, NAME, "bcdfg")
    yield

    assert given.incidents("cause") == [("container_failing",)]


@in_shared_lake
def test_a_second_replica_without_room_is_only_an_unschedulable_pod(given):
    controller(given, "karpenter", "bcdfg")
    owner = "karpenter-5d8f7c9b64"
    pending(given, f"{owner}-x2x4z", 100, FULL, namespace="kube-system", owner=f"ReplicaSet/{owner}")
    yield

    assert given.incidents("cause") == [("pods_unschedulable",)]


@in_shared_lake
def test_it_ends_when_the_errors_stop(given):
    log_errors(given, range(100, 600, 40), controller(given, NAME), FORBIDDEN)
    yield

    assert given.incidents("cause, status, ended_at") == [(CAUSE, "recovered", 580)]


@in_shared_lake
def test_a_pod_that_selects_a_pool_of_karpenter_does_not_wait_for_cluster_autoscaler(given):
    crash(given, 100, controller(given, "cluster-autoscaler"))
    pending(given, "cart", 200, FULL, nodeSelector={"karpenter.sh/nodepool": "gpu"})
    yield

    assert given.incidents("cause") == [(CAUSE,), ("pods_unschedulable",)]
