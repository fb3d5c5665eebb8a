apiVersion: v2
name: controlfeed
description: Keeps in-memory replicas of control data equal to the database that owns it
type: application
version: 0.2.0
appVersion: 0.2.0
# For a disruption budget's unhealthyPodEvictionPolicy, and a CronJob's timeZone.
kubeVersion: '>=1.27.0-0'
