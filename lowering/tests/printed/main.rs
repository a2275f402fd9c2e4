//! Random IR, printed as Rust and compiled with overflow checks, against an interpreter of the IR.

mod generate;
mod interpret;

use dxir_dialects::Module;
use dxir_lowering::rust::{Param, Returns, Signature, print};
use generate::{Generator, LENGTH};
use interpret::{Datum, run};
use std::fmt::Write;
use std::{fs, path::Path, process::Command};

/// The Rust types of a generated function's parameters, or of their elements.
const PARAMS: [&str; 8] = ["bool", "i8", "u32", "usize", "f64", "i32", "i32", "i32"];

/// Arguments for a generated function, as Rust and as data.
fn arguments(random: &mut Generator) -> (String, Vec<Datum>) {
    let (flag, x) = (random.below(2) == 1, random.float());
    let (small, word, count) = (random.bits() as i8, random.bits() as u32, random.bits());
    let arrays = [(); 3].map(|()| [(); LENGTH].map(|()| random.bits() as i32));
    let [slice, by_value, by_reference] = arrays;
    let text = format!(
        "{flag}, {small}, {word}, {count}, f64::from_bits({}), &{slice:?}, {by_value:?}, &{by_reference:?}",
        x.to_bits()
    );
    let scalars = [flag.into(), (small as u8).into(), word.into(), count, x.to_bits()];
    let arrays = arrays.map(|array| array.map(|element| u64::from(element as u32)).to_vec());
    (text, scalars.map(|bits| vec![bits]).into_iter().chain(arrays).collect())
}

#[test]
fn printed_ir_means_what_the_ir_means() {
    let count = std::env::var("DXIR_PROGRAMS").map_or(60, |count| count.parse().unwrap());
    let (mut file, mut main, mut expected) = (String::new(), String::new(), Vec::new());
    dxir_lowering::register();
    let module = Module::new();
    for seed in 0..count {
        let mut random = Generator::new(seed);
        let func = random.function(module.builder(), &format!("f{seed}"));
        let signature = Signature {
            name: func.name(),
            params: (PARAMS.iter().enumerate())
                .map(|(at, ty)| Param {
                    name: format!("p{at}"),
                    element: (*ty).into(),
                    by_reference: at != 6,
                })
                .collect(),
            buffers: vec![(0, "first".into()), (1, "second".into())],
            returns: Returns::Tuple([4, 3, 2].map(Returns::Result).into()),
        };
        file += &print(func, &signature).unwrap();
        for _ in 0..4 {
            let (text, data) = arguments(&mut random);
            writeln!(
                main,
                "let (mut a, mut b) = ([7; {LENGTH}], [7; {LENGTH}]);
                let (e, d, c) = f{seed}({text}, &mut a, &mut b);
                println!(\"f{seed} [{{:x?}}, {{:x?}}, {{:x?}}, {{:x?}}, [{{:x}}]]\", a, b, c, d, e);"
            )
            .unwrap();
            expected.push(format!("f{seed} {:x?}", run(func, data)));
        }
    }
    module.run("symbol-dce").expect("the generated IR is valid");

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (source, program) = (folder.join("printed_ir.rs"), folder.join("printed_ir"));
    fs::write(&source, format!("{file}\nfn main() {{\n{main}}}\n")).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    assert!(
        rustc.args(["-D", "warnings", "-o"]).args([&program, &source]).status().unwrap().success()
    );
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines: Vec<_> = str::from_utf8(&output.stdout).unwrap().lines().collect();
    assert_eq!(lines.len(), expected.len());
    for (line, expected) in lines.into_iter().zip(expected) {
        assert_eq!(line, expected, "in {}", source.display());
    }
}
