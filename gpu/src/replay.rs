//! Runs a record as a CUDA graph, once it looks as if it will come again.
//!
//! | the record | what is done |
//! |---|---|
//! | is that of a graph | the graph is launched |
//! | came lately, as when two batches take turns | it gets a graph |
//! | differs from a graph only in its launches' parameters and grids | those nodes are changed |
//! | differs so from one that came lately | it gets a graph |
//! | is any other | its steps are submitted one by one |

use crate::cublas::Cublas;
use crate::error::{Result, Status};
use crate::record::Record;
use crate::stream::Stream;
use cudarc::driver::sys::{self, CUstreamCaptureMode, CUstreamCaptureStatus};
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

/// How many graphs a program keeps, and how many records it remembers.
const KEPT: usize = 8;

static CAPTURES: LazyLock<bool> = LazyLock::new(|| crate::is_on("DXIR_GPU_GRAPHS"));

#[derive(Default)]
pub(crate) struct Graphs {
    /// The one used last is first.
    graphs: VecDeque<Graph>,
    /// The hashes of the last records that no graph had, and of their shapes.
    lately: VecDeque<[u64; 2]>,
}

struct Graph {
    record: Record,
    /// The nodes belong to it, so it must live as long as they are named.
    source: sys::CUgraph,
    executable: sys::CUgraphExec,
    /// The last node of each step.
    nodes: Vec<sys::CUgraphNode>,
}

fn hash(items: impl IntoIterator<Item: Hash>) -> u64 {
    let mut hasher = DefaultHasher::new();
    items.into_iter().for_each(|item| item.hash(&mut hasher));
    hasher.finish()
}

impl Graphs {
    pub fn clear(&mut self) {
        self.graphs.clear();
    }

    pub fn run(&mut self, record: Record, stream: &Stream, cublas: Option<&Cublas>) -> Result {
        let exact = self.graphs.iter().position(|graph| graph.record == record);
        let graph = if let Some(graph) = exact.and_then(|at| self.graphs.remove(at)) {
            graph
        } else {
            let hashes = [hash([&record]), hash(record.shape())];
            let [has_come, has_shape_come] =
                [0, 1].map(|at| self.lately.iter().any(|it| it[at] == hashes[at]));
            self.lately.truncate(KEPT - 1);
            self.lately.push_front(hashes);
            let alike =
                self.graphs.iter().position(|graph| graph.record.shape().eq(record.shape()));
            // With all places taken, a new graph might only push out one that is about to be needed.
            let prefers_new = has_come && self.graphs.len() < KEPT;
            match alike.filter(|_| !prefers_new).and_then(|at| self.graphs.remove(at)) {
                Some(graph) => graph.update(record)?,
                None if has_shape_come && record.steps.len() > 1 && *CAPTURES => {
                    Graph::capture(record, stream, cublas)?
                }
                None => {
                    return record
                        .steps
                        .iter()
                        .try_for_each(|step| record.submit(step, stream, cublas));
                }
            }
        };
        // SAFETY: the graph has the steps of the record, whose memory the call holds.
        unsafe { sys::cuGraphLaunch(graph.executable, stream.handle) }.to("launch a graph")?;
        self.graphs.truncate(KEPT - 1);
        self.graphs.push_front(graph);
        Ok(())
    }
}

impl Graph {
    fn capture(record: Record, stream: &Stream, cublas: Option<&Cublas>) -> Result<Self> {
        // In this mode, what other threads do with CUDA meanwhile is none of the capture's business.
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: the stream is not the default one, and no other thread can reach it.
        unsafe { sys::cuStreamBeginCapture_v2(stream.handle, mode) }.to("begin a graph")?;
        let add = |step| record.submit(step, stream, cublas).and_then(|()| last_node(stream));
        let nodes: Result<_> = record.steps.iter().map(add).collect();
        let mut graph =
            Self { record, source: null_mut(), executable: null_mut(), nodes: Vec::new() };
        // SAFETY: this thread began the capture, which must end even if a step failed.
        let ended = unsafe { sys::cuStreamEndCapture(stream.handle, &mut graph.source) };
        graph.nodes = nodes?;
        ended.to("end a graph")?;
        // SAFETY: the capture has given a graph.
        unsafe { sys::cuGraphInstantiateWithFlags(&mut graph.executable, graph.source, 0) }
            .to("build a graph")?;
        Ok(graph)
    }

    /// Launches that are in the stream already are not affected.
    fn update(mut self, record: Record) -> Result<Self> {
        for (at, launch) in record.changes(&self.record) {
            let status = record.describe(launch, |it| {
                // SAFETY: the node is one of this kernel, in the source of the executable.
                unsafe {
                    sys::cuGraphExecKernelNodeSetParams_v2(self.executable, self.nodes[at], it)
                }
            });
            status.to("change a graph")?;
        }
        self.record = record;
        Ok(self)
    }
}

/// The node that the capture has just added.
fn last_node(stream: &Stream) -> Result<sys::CUgraphNode> {
    let (mut status, mut nodes, mut count) =
        (CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE, null(), 0);
    // SAFETY: the two null pointers are optional. The driver's list has `count` nodes, and is valid
    // until the next call on the stream.
    unsafe {
        sys::cuStreamGetCaptureInfo_v2(
            stream.handle,
            &mut status,
            null_mut(),
            null_mut(),
            &mut nodes,
            &mut count,
        )
        .to("inspect a graph")?;
        Ok(if count == 1 { *nodes } else { null_mut() })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handles are its own. The driver frees one that is running once it has ended.
        unsafe {
            _ = (!self.executable.is_null()).then(|| sys::cuGraphExecDestroy(self.executable));
            _ = (!self.source.is_null()).then(|| sys::cuGraphDestroy(self.source));
        }
    }
}
