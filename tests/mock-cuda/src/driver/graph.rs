//! Graphs, which are captured from the stream and so are chains.

use super::module::Request;
use super::stream::{self, Work};
use super::{Driver, Out, count};
use crate::fault::{Code, Result, require};
use std::thread::{self, ThreadId};

pub struct Capture {
    pub nodes: Vec<Work>,
    graph: usize,
    thread: ThreadId,
    /// The handle of the last node, for the caller to point at.
    last: usize,
}

pub struct Executable {
    nodes: Vec<Work>,
    graph: usize,
}

/// The handle of a node is that of its graph, and then this many bits for its position.
const NODE_BITS: u32 = 32;

impl Driver {
    pub(super) fn not_capturing(&self) -> Result {
        require!(self.capture.is_none(), StreamCaptureUnsupported, "the stream is capturing");
        Ok(())
    }
}

exports! {
    current fn cuStreamBeginCapture_v2(driver, stream: usize, _mode: u32) {
        stream::check(stream)?;
        require!(driver.capture.is_none(), IllegalState, "the stream is capturing already");
        let (graph, thread) = (driver.graphs.add(Vec::new()), thread::current().id());
        driver.capture = Some(Capture { nodes: Vec::new(), graph, thread, last: 0 });
        Ok(())
    }

    current fn cuStreamGetCaptureInfo_v2(
        driver, stream: usize, status: Out<u32>, _id: usize, _graph: usize,
        dependencies: Out<*const usize>, length: Out<usize>,
    ) {
        stream::check(stream)?;
        let Some(capture) = &mut driver.capture else { return status.set(0) };
        capture.last = capture.graph << NODE_BITS | capture.nodes.len().saturating_sub(1);
        dependencies.set(&raw const capture.last)?;
        length.set(capture.nodes.len().min(1))?;
        status.set(1)
    }

    current fn cuStreamEndCapture(driver, stream: usize, graph: Out<usize>) {
        stream::check(stream)?;
        let capture = driver.capture.take_if(|capture| capture.thread == thread::current().id());
        let capture = capture.ok_or_else(|| Code::IllegalState.because("this thread began no capture"))?;
        *driver.graphs.get(capture.graph)? = capture.nodes;
        graph.set(capture.graph)
    }

    current fn cuGraphInstantiateWithFlags(driver, executable: Out<usize>, graph: usize, flags: u64) {
        require!(flags == 0, InvalidValue, "the mock does not know these flags");
        count(|counts| &mut counts.graphs);
        let nodes = driver.graphs.get(graph)?.clone();
        executable.set(driver.executables.add(Executable { nodes, graph }))
    }

    current fn cuGraphExecKernelNodeSetParams_v2(driver, executable: usize, node: usize, request: &Request) {
        let work = driver.launch(*request)?;
        let Executable { nodes, graph } = driver.executables.get(executable)?;
        driver.graphs.get(*graph)?;
        match nodes.get_mut(node ^ *graph << NODE_BITS) {
            Some(node @ Work::Kernel(..)) => *node = work,
            _ => return Err(Code::InvalidValue.because("that is no kernel node of this graph")),
        }
        count(|counts| &mut counts.updates);
        Ok(())
    }

    current fn cuGraphLaunch(driver, executable: usize, stream: usize) {
        stream::check(stream)?;
        driver.not_capturing()?;
        count(|counts| &mut counts.replays);
        driver.queue.extend(driver.executables.get(executable)?.nodes.iter().cloned());
        Ok(())
    }

    current fn cuGraphExecDestroy(driver, executable: usize) {
        driver.executables.remove(executable)
    }

    current fn cuGraphDestroy(driver, graph: usize) {
        driver.graphs.remove(graph)
    }
}
