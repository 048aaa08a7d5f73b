//! A rank's share of its machine's GPUs and cores.

use super::transport::Transport;
use crate::exec::MachineShare;
use crate::pool::{bound_cores, group_cores, take_parents_cores};

/// The variables in which launchers give a rank's position on its machine, and the number of ranks there.
const LAUNCHERS: [[&str; 2]; 5] = [
    ["OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"],
    ["MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
    ["MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"],
    ["PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"],
    ["SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"],
];

/// Some cores, of which `id` is the same for all ranks that have them.
#[derive(Clone, Copy)]
struct Cores {
    id: u64,
    count: usize,
}

/// It is collective. It also returns the number of ranks on the machine.
pub(super) fn share_of_machine(transport: &Transport) -> (MachineShare, usize) {
    if is_bound_to_one_core_by_default() {
        take_parents_cores();
    }
    let limits = [bound_cores(), group_cores()].map(|(id, count)| Cores { id, count });
    let (position, all) = transport.gather_on_machine(limits.map(|cores| cores.id));
    // The session may hold only some of the job's ranks, and cannot ask the others.
    let (position, ranks) = from_launcher().filter(|&(_, ranks)| ranks > all.len()).unwrap_or((position, all.len()));
    (MachineShare { position, threads: Some(threads(limits, &all, ranks)) }, ranks)
}

/// The cores that a rank is bound to, and those that its control group may use, are each shared among the ranks that have
/// them. Any ranks that are not in `all` are taken to be in the same control group.
fn threads([bound, group]: [Cores; 2], all: &[[u64; 2]], ranks: usize) -> usize {
    let alike = |which: usize, id| all.iter().filter(|ids| ids[which] == id).count();
    (bound.count / alike(0, bound.id)).min(group.count / (alike(1, group.id) + ranks - all.len())).max(1)
}

fn from_launcher() -> Option<(usize, usize)> {
    // Slurm's count can be `4(x2),3`, which starts with that of the fullest machine.
    let number = |name| std::env::var(name).ok()?.split(['(', ',']).next()?.parse().ok();
    LAUNCHERS.iter().find_map(|&[position, ranks]| number(position).zip(number(ranks)))
}

/// Open MPI 4 binds each rank of a job of one or two to a single core, unless it is told how to bind or map them.
fn is_bound_to_one_core_by_default() -> bool {
    let has = |name: &str| std::env::var_os(format!("OMPI_MCA_{name}")).is_some();
    let choices = [
        "hwloc_base_binding_policy",
        "hwloc_base_cpu_list",
        "hwloc_base_cpu_set",
        "rmaps_base_mapping_policy",
        "rmaps_rank_file_path",
    ];
    has("orte_bound_at_launch")
        && !choices.into_iter().any(has)
        && std::env::var("OMPI_COMM_WORLD_SIZE").is_ok_and(|size| size == "1" || size == "2")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sockets_share_a_quota_and_other_sessions_count() {
        let limits = |bound, group| [Cores { id: 0, count: bound }, Cores { id: 7, count: group }];
        let on_two_sockets = [[0, 7], [0, 7], [1, 7], [1, 7]];
        assert_eq!([64, 40, 16, 2].map(|quota| threads(limits(32, quota), &on_two_sockets, 4)), [16, 10, 4, 1]);
        assert_eq!(threads(limits(64, 64), &[[0, 7]; 2], 8), 8);
        assert_eq!(threads(limits(64, 4), &[[0, 7], [0, 8]], 2), 4);
    }
}
