//! Random IR against an interpreter: printed as it is, printed after the passes, and as native
//! code. The printed Rust is compiled with overflow checks.

mod generate;
mod interpret;

use dxir_dialects::Module;
use dxir_lowering::native::{self, Native};
use dxir_lowering::rust::{Param, Returns, Signature, print};
use generate::{Generator, LENGTH};
use interpret::{Datum, run};
use std::{fs, path::Path};

/// The Rust types of a generated function's parameters, or of their elements.
const PARAMS: [&str; 8] = ["bool", "i8", "u32", "usize", "f64", "i32", "i32", "i32"];

/// Arguments for a generated function, as Rust and as data.
fn arguments(random: &mut Generator) -> (String, Vec<Datum>) {
    let (flag, x) = (random.below(2) == 1, random.float());
    let (small, word, count) = (random.bits() as i8, random.bits() as u32, random.bits());
    let arrays = [(); 3].map(|()| [(); LENGTH].map(|()| random.bits() as i32));
    let [slice, by_value, by_reference] = arrays;
    let text = format!(
        "{flag}, {small}, {word}, {count}, f64::from_bits({}), \
         &{slice:?}, {by_value:?}, &{by_reference:?}",
        x.to_bits()
    );
    let scalars = [flag.into(), (small as u8).into(), word.into(), count, x.to_bits()];
    let arrays = arrays.map(|array| array.map(|element| u64::from(element as u32)).to_vec());
    (text, scalars.map(|bits| vec![bits]).into_iter().chain(arrays).collect())
}

fn signature(name: &str) -> Signature {
    let param = |(at, ty): (usize, &str)| Param {
        name: format!("p{at}"),
        element: ty.into(),
        by_reference: at != 6,
    };
    Signature {
        name: name.into(),
        params: PARAMS.into_iter().enumerate().map(param).collect(),
        buffers: vec![(0, "first".into()), (1, "second".into())],
        returns: Returns::Tuple([4, 3, 2].map(Returns::Result).into()),
    }
}

/// Native code, behind a function `native` that is called as the printed ones are.
fn wrapper(Native { assembly, symbol, .. }: Native) -> String {
    format!(
        r##"std::arch::global_asm!(r#"{assembly}"#, options(att_syntax, raw));
        type Array = [i32; {LENGTH}];
        unsafe extern "C-unwind" {{
            fn {symbol}(_: *mut u8, _: bool, _: i8, _: u32, _: usize, _: f64,
                _: *const i32, _: usize, _: &Array, _: &Array,
                _: &mut Array, _: usize, _: &mut Array,
                _: &mut Array, _: usize, _: &mut Array, _: &mut i32) -> u32;
        }}
        pub fn native(p0: bool, p1: i8, p2: u32, p3: usize, p4: f64, p5: &[i32], p6: Array,
            p7: &Array, a: &mut Array, b: &mut Array) -> (i32, Array, Array) {{
            let (mut c, mut d, mut e) = (*a, *a, 0);
            crate::frame::Frame::run(|frame| unsafe {{
                {symbol}(frame.cast(), p0, p1, p2, p3, p4, p5.as_ptr(), p5.len(), &p6, p7,
                    a, {LENGTH}, b, &mut c, {LENGTH}, &mut d, &mut e)
            }}).unwrap();
            (e, d, c)
        }}"##
    )
}

#[test]
fn random_ir_keeps_its_meaning() {
    dxir_passes::register();
    dxir_lowering::register();
    let count = std::env::var("DXIR_PROGRAMS").map_or(25, |count| count.parse().unwrap());
    let (mut file, mut main, mut expected) = (String::new(), String::new(), Vec::new());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    for seed in 0..count {
        let (module, mut random) = (Module::new(), Generator::new(seed));
        let func = random.function(module.builder(), "f");
        for _ in 0..4 {
            let (text, data) = arguments(&mut random);
            let results = run(func, data);
            for way in ["plain", "simplified", "native"] {
                main += &format!("show!(seed{seed}::{way}, {text});\n");
                expected.push(format!("seed{seed}::{way} {results:x?}"));
            }
        }
        let plain = print(func, &signature("plain")).unwrap();
        // If a pass crashes, this file shows on what.
        fs::write(folder.join("printed_ir_last.mlir"), module.op().to_string()).unwrap();
        module.run(dxir_passes::DERIVE).unwrap();
        let simplified = print(func, &signature("simplified")).unwrap();
        let native = wrapper(native::compile(&module).unwrap());
        file += &format!("mod seed{seed} {{\n{plain}{simplified}{native}\n}}\n");
    }
    file += &format!(
        r#"macro_rules! show {{
            ($f:path, $($argument:expr),*) => {{
                let (mut a, mut b) = ([7; {LENGTH}], [7; {LENGTH}]);
                let (e, d, c) = $f($($argument),*, &mut a, &mut b);
                print!("{{}} ", stringify!($f));
                println!("[{{a:x?}}, {{b:x?}}, {{c:x?}}, {{d:x?}}, [{{e:x}}]]");
            }};
        }}
        fn main() {{ {main} }}"#
    );

    // The frame needs none of the runtime's dependencies.
    for name in ["frame", "level", "memcheck", "scratch", "tasks"] {
        let path = format!("{}/../runtime/src/{name}.rs", env!("CARGO_MANIFEST_DIR"));
        file += &format!("#[allow(dead_code)] #[path = {path:?}] mod {name};");
    }
    file += "use {frame::{Failure, Frame}, level::Level};";
    let output = support::rustc::output_of(&file, &[]);
    let wrong: Vec<_> =
        output.lines().zip(&expected).filter(|(got, wanted)| got != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(output.lines().count(), expected.len());
}
