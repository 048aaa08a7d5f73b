//! A group of ranks.

use super::faults::{Members, PendingFaults};
use super::machine::share_of_machine;
use super::pack_buffer::PackBuffer;
use super::transport::Transport;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{Exec, Executor, MachineShare};
use crate::trace::{permit_transfers, traced};
use parking_lot::{Mutex, MutexGuard};
use std::fmt;
use std::sync::{Arc, Weak};

/// A group of MPI ranks that exchange views. It is a cheap handle.
///
/// A method that is *collective* must be called by every rank of the group, in the same order, and then gives each the
/// same error if any has one. Calls from several threads take turns. MPI ends when the last handle, decomposition and
/// distributed view is dropped, which waits for the other ranks. A rank that is still waiting for this one gets an error.
///
/// ```no_run
/// # use dualview::{distributed::*, prelude::*};
/// # let world = Communicator::world()?;
/// println!("rank {} of {} runs on {}", world.rank(), world.size(), world.exec()?);
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone)]
pub struct Communicator {
    mpi_state: Arc<MpiState>,
    pub(super) members: Members,
    rank: usize,
    size: usize,
}

/// The process's use of MPI, which ends when the last [`Communicator`] that holds it is dropped.
struct MpiState {
    state: Mutex<CommState>,
    rank_and_size: (usize, usize),
    share: MachineShare,
}

/// The buffer, the transport and the pending errors, which all groups of this process share behind one lock.
pub(super) struct CommState {
    pub(super) buffer: PackBuffer,
    pub(super) faults: PendingFaults,
    /// Greater than the serial number of every distributed view that this rank has made.
    pub(super) views_made: u64,
    pub(super) traffic: Traffic,
    pub(super) transport: Transport,
}

/// The cells that this rank has sent to others.
///
/// ```no_run
/// # use dualview::{distributed::*, prelude::*};
/// # let world = Communicator::world()?;
/// let Traffic { messages, bytes, .. } = world.traffic();
/// println!("rank {} has sent {bytes} bytes in {messages} messages", world.rank());
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Traffic {
    /// The messages that held cells. The short ones by which ranks agree do not count.
    pub messages: u64,
    /// Their size.
    pub bytes: u64,
    /// The size of the one buffer that they pass through, which is pinned once a GPU has used it.
    pub buffer_bytes: u64,
}

/// The process's one [`MpiState`], and whether it spans all ranks. If there were two, a rank that left one could keep
/// the others waiting in the second.
static MPI_STATE: Mutex<(Weak<MpiState>, bool)> = Mutex::new((Weak::new(), false));

impl CommState {
    /// Runs steps that other ranks depend on. If one fails, they cannot tell how far this rank got, so all messaging is
    /// aborted.
    pub(super) fn run_or_abort<T>(&mut self, steps: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        permit_transfers(|| steps(self)).inspect_err(|error| _ = self.transport.abort(error))
    }
}

impl Communicator {
    /// All ranks of the job. It starts MPI unless the program has, and is collective the first time.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// let world = Communicator::world()?;
    /// println!("rank {} of {}", world.rank(), world.size());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `Unavailable` if MPI has ended, or was built without support for threads.
    /// - `Conflict` if a communicator that [`from_mpi`](Self::from_mpi) made is in use.
    pub fn world() -> Result<Self> {
        Self::open(true, Transport::of_world)
    }

    /// The ranks of one of the `mpi` crate's communicators, for a program that starts and ends MPI itself. The
    /// library's messages never mix with the program's. It is collective, and so is dropping the last handle, which
    /// must come before MPI ends.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// let universe = mpi::initialize().unwrap();
    /// let world = Communicator::from_mpi(&universe.world())?;
    /// drop(world); // before `universe`, which ends MPI
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Conflict` if another communicator is in use. [`split`](Self::split) makes groups within one.
    pub fn from_mpi(ranks: &impl mpi::traits::Communicator) -> Result<Self> {
        Self::open(false, || Ok(Transport::new(ranks, None)))
    }

    fn open(is_world: bool, connect: impl FnOnce() -> Result<Transport>) -> Result<Self> {
        let mut known = MPI_STATE.lock();
        let mpi_state = match known.0.upgrade() {
            Some(mpi_state) if is_world && known.1 => mpi_state,
            Some(_) => {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    "another communicator is in use: split that one, or drop it",
                ));
            }
            None => {
                let transport = connect()?;
                let (rank_and_size, (share, neighbours)) = (transport.rank_and_size(), share_of_machine(&transport));
                crate::device::gpu::note_processes_on_machine(share.position, neighbours);
                let (buffer, faults, traffic) = Default::default();
                let state = Mutex::new(CommState { buffer, faults, views_made: 0, traffic, transport });
                Arc::new(MpiState { state, rank_and_size, share })
            }
        };
        *known = (Arc::downgrade(&mpi_state), is_world);
        let (rank, size) = mpi_state.rank_and_size;
        Ok(Self { mpi_state, members: None, rank, size })
    }

    /// This process's number in the group, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// [`Exec::from_env`] for one of several ranks on a machine. A GPU without a number is picked by the rank's position
    /// there, and `threads` without a number has the rank's share of the cores.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// # let world = Communicator::world()?;
    /// let exec = world.exec()?;
    /// println!("rank {} runs on {}", world.rank(), exec.description());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if `DUALVIEW_EXEC` holds an unknown name, or a number that is out of range.
    /// - `Unavailable` if the named back end cannot be used on this machine.
    /// - `Device` or `OutOfMemory` if the GPU fails to create a named stream, or to run the measurements of
    ///   `auto:HOST+DEVICE`.
    pub fn exec(&self) -> Result<Exec> {
        Exec::from_env_as(self.mpi_state.share)
    }

    /// The group of the ranks that give the same `colour`, in their present order. It is collective.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// # let world = Communicator::world()?;
    /// let same_parity = world.split(world.rank() % 2)?;
    /// assert_eq!(same_parity.rank(), world.rank() / 2);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(collective)]
    pub fn split(&self, colour: usize) -> Result<Self> {
        let colours =
            self.agree(&mut self.state(), "split".into(), Ok(vec![colour as u64]), &|a, b| Ok([a, b].concat()))?;
        let alike = |ranks: std::ops::Range<usize>| ranks.filter(|&rank| colours[rank] == colour as u64);
        let members: Arc<[_]> = alike(0..self.size).map(|rank| self.world_rank(rank)).collect();
        Ok(Self {
            mpi_state: Arc::clone(&self.mpi_state),
            rank: alike(0..self.rank).count(),
            size: members.len(),
            members: Some(members),
        })
    }

    /// Waits for `exec` and for every rank. It is collective.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// # let world = Communicator::world()?;
    /// let (exec, start) = (world.exec()?, std::time::Instant::now());
    /// world.fence(&exec)?;
    /// println!("the slowest rank took {:?}", start.elapsed());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `Fault` or `Device` if a loop that is queued on any rank's `exec` has faulted, or its GPU fails.
    #[doc = crate::error::common_errors!(collective)]
    #[traced]
    pub fn fence(&self, exec: &impl Executor) -> Result<()> {
        drop(self.state_after_queued_loops());
        self.agree_on_success("a fence".into(), exec.fence())
    }

    /// Makes the buffer for messages this large, so that it need not grow later. A reduction takes twice its view's size.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// # let world = Communicator::world()?;
    /// world.reserve(1 << 20)?;
    /// assert!(world.traffic().buffer_bytes >= 1 << 20);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if the host has no room for the buffer.
    pub fn reserve(&self, bytes: usize) -> Result<()> {
        self.state().buffer.reserve(bytes)
    }

    /// What this rank has sent so far, in any group that comes from the same [`world`](Self::world).
    pub fn traffic(&self) -> Traffic {
        let state = self.state();
        Traffic { buffer_bytes: state.buffer.capacity() as u64, ..state.traffic }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, CommState> {
        self.mpi_state.state.lock()
    }

    /// Locks the state, after waiting for the queued loops and recording any fault of theirs. Otherwise a later step
    /// could receive that fault first, and the other ranks would never hear of it.
    pub(super) fn state_after_queued_loops(&self) -> MutexGuard<'_, CommState> {
        let mut state = self.state();
        _ = state.faults.first();
        state
    }

    pub(super) fn world_rank(&self, rank: usize) -> usize {
        self.members.as_ref().map_or(rank, |members| members[rank])
    }

    pub(super) fn check_rank(&self, rank: usize) -> Result<()> {
        if rank < self.size {
            Ok(())
        } else {
            Err(Error::invalid(format!("there is no rank {rank} among {}", self.size)))
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {})", self.rank, self.size)
    }
}
