"""The usual way to write a watcher: the typed client's Watch, and `json.dumps` of the raw object."""

import json
import sys
import threading

from kafka import KafkaProducer
from kubernetes import client, config, watch

from ingest.kafka.broker import Broker
from ingest.kafka.connection import Connection

config.load_kube_config()
broker = Broker(*sys.argv[1:])
Connection(broker).ensure_topic()
producer = KafkaProducer(**broker.client_settings(), compression_type="zstd", batch_size=256 << 10, linger_ms=200)


def forward(lister):
    for notification in watch.Watch().stream(lister):
        raw = notification["raw_object"]
        producer.send(broker.topic, json.dumps(raw).encode(), raw["metadata"]["name"].encode())


core = client.CoreV1Api()
for lister in (
    core.list_pod_for_all_namespaces,
    core.list_event_for_all_namespaces,
    core.list_node,
    client.AppsV1Api().list_daemon_set_for_all_namespaces,
    client.AppsV1Api().list_deployment_for_all_namespaces,
    client.AppsV1Api().list_replica_set_for_all_namespaces,
    client.DiscoveryV1Api().list_endpoint_slice_for_all_namespaces,
    client.CoordinationV1Api().list_lease_for_all_namespaces,
):
    threading.Thread(target=forward, args=[lister]).start()
