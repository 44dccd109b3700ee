#!/usr/bin/env bash
# Runs a command beside a one-node Slurm that listens on loopback and lives in a scratch folder.
# It needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail
for program in munged mungekey slurmctld slurmd sbatch; do
    command -v "$program" >/dev/null || { echo "$program is missing: install Slurm and munge." >&2; exit 2; }
done

home=$(mktemp -d)
chmod 755 "$home"
daemons=()
stop() {
    timeout 10 scancel --user "$(id -un)" 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$home"
}
export SLURM_CONF="$home/slurm.conf" PPDS_TEST_SLURM=1
trap stop EXIT

read -r controller_port node_port < <(python3 -c '
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]))')
mkdir "$home/state" "$home/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=ppds
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$home/munge.socket,cred_expire=10
SlurmUser=$(id -un)
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=3
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=cpu Nodes=localhost Default=YES State=UP
PartitionName=gpu Nodes=localhost State=UP
CONF

mungekey --create --keyfile "$home/munge.key"
munged --foreground --key-file "$home/munge.key" --socket "$home/munge.socket" \
    --pid-file "$home/munge.pid" --seed-file "$home/munge.seed" 2>"$home/munge.log" &
daemons+=($!)
for _ in {1..50}; do [ -S "$home/munge.socket" ] && break; sleep 0.1; done
slurmctld -D >/dev/null 2>&1 &
daemons+=($!)
slurmd -D -N localhost >/dev/null 2>&1 &
daemons+=($!)

for _ in {1..30}; do
    if [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
tail "$home"/*.log >&2
echo "Slurm did not start." >&2
exit 1
