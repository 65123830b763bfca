#!/usr/bin/env bash
# Run a command beside a private single-node SLURM, which is stopped afterwards:
#
#     scripts/with-slurm.sh pytest tests/slurm
#
# It needs root, and Debian's slurm-wlm, munge and iproute2. SLURM's daemons listen on every
# address, so they and the command get a network namespace of their own with only a loopback.
set -euo pipefail

[[ $# -gt 0 && $EUID -eq 0 ]] || { echo "usage, as root: $0 COMMAND..." >&2; exit 2; }
for program in munged slurmctld slurmd ip; do
    command -v $program >/dev/null ||
        { echo "$program is missing: apt-get install slurm-wlm munge iproute2" >&2; exit 2; }
done
if [[ -z ${CURRICLE_TEST_CLUSTER:-} ]]; then
    CURRICLE_TEST_CLUSTER=1 exec unshare --net "$0" "$@"
fi
# Unless a host has some other address than 127.0.0.1, SLURM can resolve no IPv4 name.
ip link set lo up
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d)
chmod 755 "$state"
export SLURM_CONF=$state/slurm.conf
daemons=()

stop() {
    if [[ ${#daemons[@]} -eq 3 ]]; then
        scancel --user=root || true
        for _ in {1..30}; do [[ -n $(squeue --noheader) ]] && sleep 1 || break; done
    fi
    [[ ${#daemons[@]} -eq 0 ]] || kill "${daemons[@]}" || true
    wait
    rm -rf "$state"
}
trap stop EXIT

cat >"$SLURM_CONF" <<CONF
ClusterName=curricle
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=10
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=2
SlurmdParameters=config_overrides
KillWait=5
NodeName=node NodeAddr=127.0.0.1 NodeHostname=$(hostname -s) CPUs=2 RealMemory=8000
PartitionName=main Nodes=node Default=YES
PartitionName=closed Nodes=node State=DOWN
CONF
mkdir "$state/controller" "$state/node"
mungekey --create --keyfile="$state/munge.key"

munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munged.pid" --seed-file="$state/munged.seed" &>"$state/munged.log" &
daemons+=($!)
for _ in {1..50}; do [[ -S $state/munge.socket ]] || sleep 0.1; done
slurmctld -D &>"$state/slurmctld.log" &
daemons+=($!)
slurmd -D -N node &>"$state/slurmd.log" &
daemons+=($!)

for _ in {1..30}; do
    if [[ $(sinfo --noheader --partition=main --format=%T 2>/dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 1
done
echo "SLURM did not come up:" >&2
tail -n 15 "$state"/*.log >&2
exit 1
