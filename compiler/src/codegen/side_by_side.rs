//! One kernel for several independent loops. Each keeps its own thread mapping, and has its own blocks of the grid.

use super::Result;
use super::emit::module::Module;
use super::kernel::{Interface, KernelSpec, Source};
use super::parameters::Signature;
use super::text::Text;
use super::variant::Variant;
use std::fmt::Write;

/// Each loop comes with the variant of its own kernel, which has narrow indices, no teams and no result.
pub fn print_side_by_side(loops: &[(&KernelSpec<'_>, &Variant)]) -> Result<Source> {
    let whole = Variant { defers_checks: loops.iter().all(|(_, variant)| variant.defers_checks), ..loops[0].1.clone() };
    let (mut module, mut signature) = (Module::for_variant(&whole), Signature::default());
    let (mut structs, mut branches, mut can_fault) = (String::new(), String::new(), false);
    for (number, &(spec, variant)) in loops.iter().enumerate() {
        let stage = spec.print_loop(variant, &mut module, Interface::of_stage(number, "cx"))?;
        let making = stage.interface.add_as_stage(number, &mut signature);
        structs += &stage.text;
        can_fault |= stage.can_fault;
        let mapper = variant.mapping.cpp_name();
        let (unroll, column_major, space) = (variant.unroll, variant.is_column_major, format!("space_s{number}"));
        write!(
            branches,
            "    if (tile < {space}.tiles) {{\n        {making}\n        \
             return dv::{mapper}::tile<{unroll}, {column_major}>(cx, {space}, stage{number}, tile);\n    }}\n    \
             tile -= {space}.tiles;\n"
        )
        .unwrap();
    }
    let code = format!(
        "{definitions}{structs}extern \"C\" __global__ void __launch_bounds__(BLOCK_THREADS) dualview_kernel(\n    \
         {parameters}) {{\n    {size_checks}dv::Context cx{{}};\n    index_t tile = index_t(blockIdx.x);\n{branches}}}\n",
        definitions = module.definitions,
        parameters = signature.list(),
        size_checks = signature.size_checks,
    );
    let (text, parameters) = (Text::new(&whole, false, None, code), signature.parameters);
    Ok(Source { text, messages: module.messages, can_fault, prints: false, parameters, result: None })
}
