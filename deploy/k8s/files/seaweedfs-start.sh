#!/bin/sh
# Runs `weed server` with the given arguments, the bucket `lake`, and a login that writes to it and
# one that only reads. The server takes no secret from a variable, so they go into a file.
set -eu
logins=${TMPDIR:-/tmp}/logins.json
master=127.0.0.1:9333
for argument; do
  case $argument in -master.port=*) master=127.0.0.1:${argument#*=} ;; esac
done

cat >"$logins" <<JSON
{"identities": [
  {"name": "lake-writer", "actions": ["Read:lake", "List:lake", "Write:lake"],
   "credentials": [{"accessKey": "lake-writer", "secretKey": "$WRITER_PASSWORD"}]},
  {"name": "lake-reader", "actions": ["Read:lake", "List:lake"],
   "credentials": [{"accessKey": "lake-reader", "secretKey": "$READER_PASSWORD"}]}
]}
JSON

# Neither login may make a bucket. Until there is one, the writer is not ready and keeps trying.
ask() { echo "$1" | weed -logtostderr shell -master="$master" 2>/dev/null; }
until ask s3.bucket.list | grep -qw lake; do
  ask 's3.bucket.create -name lake' || true
  sleep 1
done &

exec weed -logtostderr server -s3 -s3.config="$logins" "$@"
