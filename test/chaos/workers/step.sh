# Every step of the load sources this, with the run's id, the step's name and how many seconds to work. It writes down
# when it began and ended, and which marks it found in its folder. It leaves a mark itself, and prints its id as its
# result. A missing mark fails nothing here, so that a run which has lost its files ends green unless the engine notices.
run=$1 step=$2 seconds=$3
id=$CHAOS_WORKER.$$.$RANDOM
record() { echo "{\"id\":\"$id\",$1}" >>"$CHAOS_RECORDS"; }

saw=
for mark in *.mark; do
  if [[ -e $mark ]]; then saw+="${saw:+,}\"${mark%.mark}\":\"$(<"$mark")\""; fi
done
record "\"runId\":\"$run\",\"step\":\"$step\",\"worker\":\"$CHAOS_WORKER\",\"pid\":$$,\"saw\":{$saw},\"beganOn\":$EPOCHREALTIME"
echo "began $id" >&2

# This child ignores SIGTERM, and stays for an hour if the script is cut short and nobody stops it.
(trap '' TERM && exec sleep 3600) &
sleep "$seconds"
# If the worker has died, writing to its pipe ends the script here, and only the watchdog can stop the child.
echo "ended $id" >&2
disown
kill -KILL $!

echo "$id" >"$step.mark"
record "\"endedOn\":$EPOCHREALTIME"
echo "$id"
