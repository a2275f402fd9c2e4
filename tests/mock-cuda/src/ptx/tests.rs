//! That the executor finds each fault that it promises to, and lets the right spelling pass.

use super::{Launch, load, parse, run};
use crate::{memory::Heap, race::Clock};

/// Runs `body` in blocks of 64 threads. `%t` is the thread, `%g` its word in 64 global ones that hold
/// 0, and `%s` its word in 64 shared ones. `%u` is an uninitialised global word. Gives the global words.
fn words(blocks: u32, body: &str) -> Result<Vec<u32>, String> {
    let text = format!(
        ".version 7.0 .target sm_80 .address_size 64
        .func (.param .b32 result) twice(.param .b32 x) {{
            .reg .b32 %r; ld.param.b32 %r, [x]; add.s32 %r, %r, %r; st.param.b32 [result], %r; ret;
        }}
        .entry k(.param .u64 words, .param .u64 fresh) {{
            .reg .pred %p; .reg .b32 %t, %r<3>; .reg .b64 %all, %g, %s, %u, %a;
            .shared .align 4 .b8 tile[256];
            mov.u32 %t, %tid.x; ld.param.u64 %all, [words]; ld.param.u64 %u, [fresh];
            mad.wide.u32 %g, %t, 4, %all; mov.b64 %s, tile; mad.wide.u32 %s, %t, 4, %s;
            {body}
        }}"
    );
    let mut heap = Heap::default();
    let kernels = load(&parse(&text)?, &mut heap)?;
    let addresses = [256, 4].map(|size| heap.allocate(size));
    heap.write(addresses[0], &[0; 256]).unwrap();
    let params = addresses.map(u64::to_le_bytes).concat();
    let launch = Launch { grid: [blocks, 1, 1], block: [64, 1, 1], shared_bytes: 0, params };
    run(&kernels[0], &launch, &mut heap, &mut Clock::default()).map_err(|fault| fault.message)?;
    Ok(heap
        .read(addresses[0], 256)
        .map_err(|fault| fault.message)?
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .collect())
}

fn each_thread(body: &str, expected: fn(u32) -> u32) {
    assert_eq!(
        words(1, &format!("{body} st.global.b32 [%g], %r0;")),
        Ok((0..64).map(expected).collect()),
        "{body}"
    );
}

#[test]
fn faults() {
    let neighbour = "xor.b64 %a, %s, 4; ld.shared.b32 %r0, [%a];";
    let cases = [
        ("add.rz.f32 %r0, %t, %t;", "unknown instruction"),
        ("wgmma.fence.sync.aligned;", "unknown instruction"),
        ("st.global.b32 [%g+4], 1;", "out of bounds"),
        ("st.shared.b32 [%s+-4], 1;", "out of bounds"),
        ("st.global.b32 [%s], 1;", "not device memory"),
        ("ld.global.v2.b32 {%r0, %r1}, [%g];", "misaligned"),
        ("ld.global.b32 %r0, [%u];", "uninitialised global"),
        (
            "ld.shared.b32 %r0, [%s]; add.s32 %r0, %r0, 1; st.global.b32 [%g], %r0;",
            "uninitialised memory",
        ),
        ("setp.eq.b32 %p, %r1, 0; @%p exit;", "uninitialised value"),
        (&format!("st.shared.b32 [%s], %t; {neighbour}"), "a read races"),
        (&format!("{neighbour} st.shared.b32 [%s], %t;"), "races with another thread's read"),
        ("setp.ge.u32 %p, %t, 32; @%p exit; bar.sync 0;", "divergent barrier"),
        ("st.global.b32 [%all], %t;", "races with another thread's write"),
        ("st.global.b32 [%g], 1; ld.global.nc.b32 %r0, [%g];", "non-coherent"),
        ("st.shared.b32 [%s], %t; bar.warp.sync -1; ld.shared.b32 %r0, [tile];", "races"),
        ("setp.lt.u32 %p, %t, 5; @%p bar.sync 0; @!%p bar.sync 0;", "divergent barrier"),
        ("setp.lt.u32 %p, %t, 32; @%p bar.sync 0; @!%p bar.sync 0;", "divergent barrier"),
        (
            "setp.lt.u32 %p, %t, 5; @%p shfl.sync.bfly.b32 %r0, %t, 1, 31, -1; bar.sync 0;",
            "divergent shuffle",
        ),
        (
            "setp.eq.u32 %p, %t, 1; @%p exit; shfl.sync.bfly.b32 %r0, %t, 1, 31, -1; st.b32 [%g], %r0;",
            "uninitialised",
        ),
    ];
    for (body, expected) in cases {
        let fault = words(1, body).expect_err(body);
        assert!(fault.contains(expected), "{body}: {fault}");
    }
    let add = "ld.global.b32 %r0, [%g]; add.s32 %r0, %r0, 1; st.global.b32 [%g], %r0;";
    assert!(words(2, add).unwrap_err().contains("races"));
}

#[test]
fn threads_work_together() {
    let reversed = "xor.b64 %a, %s, 252; ld.shared.b32 %r0, [%a];";
    each_thread(&format!("st.shared.b32 [%s], %t; bar.sync 0; {reversed}"), |t| 63 - t);
    each_thread(
        "st.shared.b32 [%s], %t; bar.warp.sync -1; xor.b64 %a, %s, 4; ld.shared.b32 %r0, [%a];",
        |t| t ^ 1,
    );
    each_thread("shfl.sync.bfly.b32 %r0, %t, 5, 31, -1;", |t| t ^ 5);
    each_thread("shfl.sync.up.b32 %r0, %t, 2, 0, -1;", |t| if t % 32 < 2 { t } else { t - 2 });
    each_thread(
        "shfl.sync.down.b32 %r0, %t, 3, 0x181f, -1;",
        |t| if t % 8 < 5 { t + 3 } else { t },
    );
    each_thread("shfl.sync.idx.b32 %r0, %t, 18, 0x101f, -1;", |t| t / 16 * 16 + 2);
    each_thread("setp.lt.u32 %p, %t, 35; vote.sync.ballot.b32 %r0, %p, -1;", |t| {
        if t < 32 { !0 } else { 7 }
    });
    each_thread("redux.sync.max.u32 %r0, %t, -1;", |t| t | 31);
    // Lanes leave a loop one by one, and meet again.
    each_thread(
        "mov.b32 %r1, 0; again: add.s32 %r1, %r1, 2; setp.le.u32 %p, %r1, %t; @%p bra again;
        shfl.sync.bfly.b32 %r0, %r1, 31, 31, -1;",
        |t| (t ^ 31) / 2 * 2 + 2,
    );
    // Each block has its own shared memory.
    assert!(words(2, "st.shared.b32 [%s], %t;").is_ok());
    assert_eq!(words(3, "red.global.add.u32 [%all], %t;").unwrap()[0], 3 * 63 * 32);
    assert_eq!(
        words(1, "setp.ge.u32 %p, %t, 9; @%p exit; barrier.sync 0; st.b32 [%all], 7;").unwrap()[0],
        7
    );
}

/// Where PTX differs from Rust.
#[test]
fn corners_of_the_instructions() {
    each_thread("shl.b32 %r0, 1, %t;", |t| 1u32.unbounded_shl(t));
    each_thread("shr.s32 %r0, -256, %t;", |t| (-256i32 >> t.min(31)) as u32);
    each_thread("bfe.s32 %r0, %t, 1, 3;", |t| ((t as i32) << 28 >> 29) as u32);
    each_thread("bfi.b32 %r0, %t, -1, 4, 2;", |t| !0x30 | (t & 3) << 4);
    each_thread("prmt.b32 %r0, %t, 0x80ff, 0x05d0U;", |t| t << 24 | 0x80ff00 | t);
    each_thread("mul.hi.s32 %r0, %t, -1;", |t| if t == 0 { 0 } else { !0 });
    each_thread("add.cc.u32 %r1, %t, -5; addc.u32 %r0, 0, 0;", |t| (t >= 5).into());
    each_thread("cvt.rzi.s32.f64 %r0, 0d7FF8000000000000;", |_| 1 << 31);
    each_thread("cvt.rzi.u32.f32 %r0, 0fBF800000;", |_| 0);
    each_thread("min.f32 %r0, 0f00000000, 0f80000000;", |_| 1 << 31);
    each_thread("max.f32 %r0, 0f7FC00000, 0f3F800000;", |_| 1f32.to_bits());
    each_thread("copysign.f32 %r0, 0f80000000, 0f3F800000;", |_| (-1f32).to_bits());
    each_thread("setp.ne.f32 %p, 0f7FC00000, 0f00000000; selp.b32 %r0, %r1, 3, %p;", |_| 3);
    each_thread(
        "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %t; call.uni (b), twice, (a);
        ld.param.b32 %r0, [b]; }",
        |t| 2 * t,
    );
}
