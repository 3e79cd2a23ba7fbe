#!/usr/bin/env bash
# Runs the smoke grid on a one-node Slurm and on this machine, and compares the tables.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export PATH="$root/.venv/bin:$PATH" CAUSYM_OFFLINE=1

# In namespaces of its own, the cluster has only loopback, changes no file of the machine's, and ends with the script.
if [ "${1:-}" != inside ]; then
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    unshare --mount --net --uts --pid --fork --kill-child --mount-proc bash "$root/checks/slurm.sh" inside "$work"
    exit
fi
cd "$2"
chmod 755 .
hostname localhost
ip link set lo up
# Slurm resolves addresses only in a family that some interface has beyond 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mount -t tmpfs -o mode=755 tmpfs /etc/slurm # the inner srun reads the default path only
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/munge munge state spool

cat > /etc/slurm/slurm.conf <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
MinJobAge=43200
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=all Nodes=localhost Default=YES MaxTime=INFINITE
CONF
mungekey --create --keyfile munge/key
munged --force --key-file munge/key --log-file munge/log --seed-file munge/seed
slurmctld
slurmd
timeout 60 bash -c 'until [ "$(sinfo --noheader --format %t)" = idle ]; do sleep 1; done' || {
    tail slurmctld.log slurmd.log
    exit 1
}

causym init local
causym init cluster
(cd local && snakemake --cores 2 --configfile config/smoke.yaml --quiet rules progress)
cd cluster
on_slurm() {
    timeout --kill-after 30 30m snakemake --profile profiles/slurm --configfile config/smoke.yaml \
        --slurm-status-command squeue --slurm-no-account "$@"
}
on_slurm
on_slurm 2>&1 | grep "Nothing to be done"
python "$root/checks/same_tables.py" ../local/results/smoke results/smoke
echo "Slurm's jobs, by state, memory and time limit:"
squeue --noheader --states all --format "%T %m %l" | sort | uniq -c
