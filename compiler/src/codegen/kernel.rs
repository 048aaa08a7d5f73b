//! The kernel around a body: its parameters, and the mapping of threads to the range.

use super::Result;
use super::emit::module::{Module, Reducer};
use super::emit::types::member;
use super::emit::{Emitter, LoopScope};
use super::facts::{Answer, CallContext, Facts};
use super::messages::MessageSites;
use super::parameters::{Parameter, Parameters, Signature, Size};
use super::text::Text;
use super::variant::{ThreadMapping, Variant};
use crate::tree::function::{Function, Lookup};
use crate::types::Type;
use std::fmt::Write;

/// The room for captures among a kernel's arguments.
const CAPTURE_BYTES: usize = 2048;
/// The types and names of the first parameters, which are also fields of `dv::Context`.
const FAULT_HEADER: [(&str, &str); 3] = [("u64*", "fault_record"), ("u64*", "fault_claim"), ("u64", "ticket")];

/// A loop to print.
pub struct KernelSpec<'a> {
    pub body: Function,
    pub context: &'a CallContext,
    /// For each declared view.
    pub is_writable: Vec<bool>,
    /// The name of each scratch array.
    pub scratch: Vec<&'static str>,
    /// The name of each capture. The copied fields of structs of views follow them in `body`.
    pub captures: &'a [&'a str],
    /// How many reciprocals an answer can name.
    pub divisors: usize,
    pub rank: usize,
    /// Finds the steps of the reducer.
    pub reduction: Option<Lookup>,
}

/// A printed kernel.
pub struct Source {
    pub text: Text,
    pub messages: MessageSites,
    pub can_fault: bool,
    pub prints: bool,
    pub parameters: Parameters,
    /// The type of a reduction's result.
    pub result: Option<Type>,
}

/// The kernel's parameters, and the members of the struct that hands them to the body.
#[derive(Default)]
pub(super) struct Interface {
    signature: Signature,
    /// The names of the struct, and of the kernel's `dv::Context` for it.
    name: String,
    cx: String,
    members: String,
    initialisers: Vec<String>,
    /// The kernel's statements before its iterations, and after them.
    setup: String,
    ending: String,
    /// The views so far. View `n` is the member `view{n}`.
    pub(super) views: Vec<PassedView>,
}

pub(super) struct PassedView {
    /// The type of its cells.
    pub(super) cell: String,
    /// The axis whose stride is 1, or -1.
    pub(super) unit_axis: String,
}

/// The struct that runs a body at one index.
pub(super) struct PrintedLoop {
    pub(super) text: String,
    pub(super) interface: Interface,
    /// The size of each coordinate of the body's index.
    pub(super) index_bytes: usize,
    pub(super) can_fault: bool,
    pub(super) result: Option<Type>,
}

impl Interface {
    /// For one of a kernel's several loops.
    pub(super) fn of_stage(number: usize, cx: &str) -> Self {
        Self {
            signature: Signature::of_stage(number),
            name: format!("Stage{number}"),
            cx: cx.into(),
            ..Self::default()
        }
    }

    /// Gives `kernel` the parameters of a stage, and returns the statements that make `stage{number}`.
    ///
    /// They must stand in the kernel itself. If a function returns a struct with a reference to a local, NVRTC takes the
    /// struct's other pointers for ones to local memory too.
    pub(super) fn add_as_stage(&self, number: usize, kernel: &mut Signature) -> String {
        let Self { signature, name, cx, setup, .. } = self;
        kernel.add_stage(number, signature);
        let header = FAULT_HEADER.map(|(_, field)| format!("{cx}.{field} = {}", signature.name(field))).join(", ");
        format!("{}{header};\n    {setup}{name} stage{number}{{{}\n    }};", signature.size_checks, self.initialisers())
    }

    /// Adds a parameter that the body can name.
    fn pass(&mut self, parameter: Parameter, ty: &str, name: &str, size: Size) {
        self.signature.add(parameter, &format!("const {ty}"), name, size);
        self.member(&format!("const {ty}&"), name, self.signature.name(name));
    }

    fn member(&mut self, ty: &str, name: &str, initialiser: String) {
        writeln!(self.members, "    {ty} {name};").unwrap();
        self.initialisers.push(initialiser);
    }

    /// What stands between the braces that make the struct.
    fn initialisers(&self) -> String {
        self.initialisers.iter().map(|initialiser| format!("\n        {initialiser},")).collect()
    }

    /// Returns the methods by which the headers reach the reducer.
    fn pass_reducer(&mut self, module: &mut Module, steps: &Reducer, mapping: ThreadMapping) -> String {
        let [reducer_type, state_type] = steps.types();
        let [reducer, state] = [&reducer_type, &state_type].map(|ty| module.type_name(ty));
        let [start, merge] = [&steps.start, &steps.merge].map(|step| &step.name);
        self.pass(Parameter::Reducer(reducer_type.clone()), &reducer, "reducer", Size::of(&reducer_type));
        self.member(&state, "state", format!("{start}({}, {})", self.cx, self.signature.name("reducer")));
        let signature = &mut self.signature;
        if let ThreadMapping::Scan { .. } = mapping {
            signature.add(
                Parameter::ScanInitial(state_type.clone()),
                &format!("const {state}"),
                "initial",
                Size::of(&state_type),
            );
            signature.add(Parameter::ScanTileStates, "u64*", "tile_states", Size::WORD);
        } else {
            signature.add(Parameter::Partials, "u32*", "partials", Size::WORD);
            signature.add(Parameter::FinishedBlocks, "u32*", "finished_blocks", Size::WORD);
        }
        signature.add(Parameter::Destination, &format!("dv::Destination<{state}>"), "result", Size::words(2));
        format!(
            "using State = {state};\n\
             DV_INLINE State start(dv::Context& cx) {{ return {start}(cx, reducer); }}\n\
             DV_INLINE State merge(dv::Context& cx, State a, State b) {{ return {merge}(cx, reducer, a, b); }}\n"
        )
    }
}

impl KernelSpec<'_> {
    pub fn print(&self, variant: &Variant) -> Result<Source> {
        let mut module = Module::for_variant(variant);
        let alone = Interface { name: "Loop".into(), cx: "cx".into(), ..Interface::default() };
        let PrintedLoop { text, interface, can_fault, result, .. } = self.print_loop(variant, &mut module, alone)?;
        let Variant { wide, is_column_major, mapping, unroll, .. } = *variant;
        let repeats = wide || result.is_some() || variant.has_bins();
        let mapper = mapping.cpp_name();
        let mut run = format!("dv::run_tiles<dv::{mapper}, {unroll}, {is_column_major}, {repeats}>(cx, space, loop);");
        run += &interface.ending;
        if let ThreadMapping::Scan { inclusive } = mapping {
            run = format!("dv::scan<{unroll}, {inclusive}, {wide}>(cx, space, loop, initial, tile_states, result);");
        } else if result.is_some() {
            run += "\n    dv::reduce(cx, loop, partials, finished_blocks, result);";
        }
        // Otherwise NVRTC spaces out a row's loads to save registers, and its cache lines are evicted in between.
        let least_blocks = if module.has_own_rows { ", 1" } else { "" };
        let code = format!(
            "{definitions}{text}\
             extern \"C\" __global__ void __launch_bounds__(BLOCK_THREADS{least_blocks}) dualview_kernel(\n    \
             {parameters}) {{\n    \
             {size_checks}dv::Context cx{{fault_record, fault_claim, ticket, printed}};\n    \
             {setup}Loop loop{{{initialisers}\n    }};\n    {run}\n}}\n",
            definitions = module.definitions,
            setup = interface.setup,
            parameters = interface.signature.list(),
            size_checks = interface.signature.size_checks,
            initialisers = interface.initialisers(),
        );
        Ok(Source {
            text: Text::new(variant, result.is_some(), None, code),
            messages: module.messages,
            can_fault,
            prints: module.prints,
            parameters: interface.signature.parameters,
            result,
        })
    }

    pub(super) fn print_loop(
        &self,
        variant: &Variant,
        module: &mut Module,
        mut interface: Interface,
    ) -> Result<PrintedLoop> {
        let (signature, rank) = (&mut interface.signature, self.rank.max(1));
        for (ty, name) in FAULT_HEADER {
            signature.add(Parameter::FaultHeader, ty, name, Size::WORD);
        }
        signature.add(Parameter::PrintBuffer, "u64*", "printed", Size::WORD);
        signature.add(
            Parameter::Space,
            &format!("const dv::Space<{rank}>"),
            "space",
            Size::of_space(rank, variant.index_bytes()),
        );
        let mut prologue = String::new();
        if variant.has_gaps {
            interface.pass(Parameter::Gaps, &format!("dv::Gaps<{rank}>"), "gaps", Size::words(2 * rank + 2));
            prologue += "if (!gaps.locate(at)) return;\n    ";
        }
        if variant.answers.iter().chain(&variant.answers_inside).any(|answer| matches!(answer, Answer::Reciprocal(_))) {
            let ty = format!("const dv::Array<dv::Divisor, {}>", self.divisors);
            interface.signature.add(Parameter::Divisors, &ty, "divisors", Size::words(self.divisors));
            interface.setup +=
                &format!("{}.divisors = {}.items;\n    ", interface.cx, interface.signature.name("divisors"));
        }
        let captures = self.pass_captures(module, &mut interface);
        let (clauses, scratch) =
            self.body.parameters()[1..].split_at(self.body.parameters().len() - 1 - self.scratch.len());
        let (mut arguments, mut copied) = (String::new(), &captures[self.captures.len()..]);
        for (number, ty) in clauses.iter().enumerate() {
            let name = format!("clause{number}");
            writeln!(prologue, "{} {name}{{}};", module.type_name(ty)).unwrap();
            let mut pass_part = |ty: &Type| match ty {
                Type::View(..) => Some(self.pass_view(ty, variant, module, &mut interface)),
                _ => copied.split_off_first().expect("each copied field is a capture").clone(),
            };
            assign_parts(ty, &name, &mut pass_part, &mut prologue);
            arguments += &format!(", {name}");
        }
        let arrays = String::from_iter(self.pass_scratch(scratch, variant, module, &mut interface));
        if !arrays.is_empty() {
            write!(prologue, "dv::clear({});\n    ", &arrays[2..]).unwrap();
        }

        let scope = LoopScope { has_teams: matches!(variant.mapping, ThreadMapping::Teams { .. }), captures };
        let mut print_body = |name: &str, answers: &[Answer]| {
            Emitter::new(module, &self.body, &Facts::of(self.context, answers), Some(&scope)).print(name)
        };
        let (mut body, mut callees) = (print_body("body", &variant.answers)?, Vec::from(["body"]));
        if !variant.answers_inside.is_empty() {
            let inside = print_body("body_inside", &variant.answers_inside)?;
            (body.text, body.can_fault) = (body.text + &inside.text, body.can_fault || inside.can_fault);
            callees.insert(0, "cx.is_inside ? body_inside");
        }
        let index = module.index_from_words(&self.body.types[1]);
        let reducer = self.reduction.map(|steps| module.reducer(steps)).transpose()?;
        let pending = module.pending_sums.iter().enumerate();
        let flushes = pending.map(|(number, cell)| format!(" dv::add_together<{cell}>(cx.pending[{number}]);"));
        let mut methods = format!("DV_INLINE void after_tile(dv::Context& cx) {{{} }}\n", String::from_iter(flushes));
        let calls = Vec::from_iter(callees.iter().map(|callee| format!("{callee}(cx, {index}{arguments}{arrays})")));
        let mut iteration = calls.join(" : ") + ";";
        if let Some(reducer) = &reducer {
            methods += &interface.pass_reducer(module, reducer, variant.mapping);
            let lifted = format!("{}(cx, reducer, value, {index})", reducer.lift.name);
            let state = match variant.mapping {
                ThreadMapping::Scan { .. } => {
                    methods += "DV_INLINE State& output(u64 at) { return view0(at); }\n";
                    lifted
                }
                _ => format!("merge(cx, state, {lifted})"),
            };
            iteration = format!("auto value = {iteration}\n    if (!cx.failed && !cx.quiet) state = {state};");
        }

        let text = format!(
            "struct {} {{\n{}\n{}#line 1 \"launch\"\n{methods}\
             DV_INLINE void operator()(dv::Context& cx, dv::Array<u64, {rank}> at) {{\n    {prologue}{iteration}\n}}\n}};\n\n",
            interface.name, interface.members, body.text,
        );
        let can_fault = body.can_fault || reducer.as_ref().is_some_and(Reducer::can_fault);
        Ok(PrintedLoop {
            text,
            interface,
            index_bytes: self.body.types[1].size() / rank,
            can_fault,
            result: reducer.map(|it| it.types()).map(|[_, state]| state),
        })
    }

    /// Returns the C++ name of each capture that is an argument.
    fn pass_captures(&self, module: &mut Module, interface: &mut Interface) -> Vec<Option<String>> {
        let mut room = CAPTURE_BYTES;
        let pass = |(number, (ty, _)): (usize, &(Type, _))| {
            let ty = Some(ty.referent()).filter(|ty| ty.size() > 0 && !self.body.is_constant(number))?;
            let (name, type_name) =
                (module.fresh_name(self.captures.get(number).unwrap_or(&"field")), module.type_name(ty));
            if let Some(left) = room.checked_sub(ty.size()) {
                room = left;
                interface.pass(Parameter::Capture(number, ty.clone()), &type_name, &name, Size::of(ty));
            } else {
                let pointer = format!("const {type_name}* __restrict__");
                interface.signature.add(Parameter::CaptureAddress(number, ty.clone()), &pointer, &name, Size::WORD);
                interface.member(
                    &format!("const {type_name}&"),
                    &name,
                    format!("*{}", interface.signature.name(&name)),
                );
            }
            Some(name)
        };
        self.body.captures.iter().enumerate().map(pass).collect()
    }

    /// Returns the name of each array, after a comma.
    fn pass_scratch(
        &self,
        types: &[Type],
        variant: &Variant,
        module: &mut Module,
        interface: &mut Interface,
    ) -> Vec<String> {
        module.messages.scratch.clone_from(&self.scratch);
        let mut shapes = &variant.scratch[..];
        let pass = |(number, (label, ty)): (usize, (&&str, &Type))| {
            let Type::View(cell, rank) = ty else { unreachable!("scratch is described as a view") };
            let (name, cell, view) = (module.fresh_name(label), module.type_name(cell), module.type_name(ty));
            let shape = shapes.split_off(..*rank).expect("the variant holds every shape");
            let cells_from = |axis: usize| shape[axis..].iter().product::<usize>();
            let list = |number: &dyn Fn(usize) -> usize| {
                Vec::from_iter((0..*rank).map(|axis| number(axis).to_string())).join(", ")
            };
            write!(interface.setup, "__shared__ dv::Scratch<{cell}, {}> {name};\n    ", cells_from(0)).unwrap();
            let geometry =
                format!("{{{{{{{}}}}}, {{{{{}}}}}}}", list(&|axis| shape[axis]), list(&|axis| cells_from(axis + 1)));
            interface.member(&view, &name, format!("{view}::of({name}.own(), {geometry}, -1, ~{number})"));
            format!(", {name}")
        };
        self.scratch.iter().zip(types).enumerate().map(pass).collect()
    }

    /// Passes the next declared view, and returns its name.
    fn pass_view(&self, ty: &Type, variant: &Variant, module: &mut Module, interface: &mut Interface) -> String {
        let Type::View(cell, rank) = ty else { unreachable!("only views are sent here") };
        let (number, cell, view) = (interface.views.len(), module.type_name(cell), module.type_name(ty));
        let (name, plan) = (format!("view{number}"), variant.views[number]);
        // The borrows of the clauses make `__restrict__` true, but the threads of a team read what others wrote.
        let pointer = match (self.is_writable[number], variant.mapping) {
            (false, _) => format!("const {cell}* __restrict__"),
            (true, ThreadMapping::Teams { .. }) => format!("{cell}*"),
            (true, _) => format!("{cell}* __restrict__"),
        };
        let signature = &mut interface.signature;
        signature.add(Parameter::View, &pointer, &name, Size::WORD);
        if plan.geometry == number {
            let (ty, size) = (format!("const dv::Geometry<{rank}>"), Size::of_geometry(*rank, variant.index_bytes()));
            signature.add(Parameter::Geometry(number), &ty, &format!("geometry{number}"), size);
        }
        let unit_axis = plan.unit_axis.map_or("-1".into(), |axis| axis.to_string());
        let (cells, geometry) = (signature.name(&name), signature.name(&format!("geometry{}", plan.geometry)));
        let first = if plan.bins > 0 { format!("bins{number}") } else { cells.clone() };
        if plan.bins > 0 {
            write!(interface.setup, "__shared__ {cell} {first}[{}];\n    dv::clear_bins({first});\n    ", plan.bins)
                .unwrap();
            write!(interface.ending, "\n    dv::add_bins({first}, {cells});").unwrap();
        }
        let mut initialiser = format!("{view}::of({first}, {geometry}, {unit_axis}, {number})");
        if plan.is_subdomain {
            let (ty, name) = (format!("const dv::Subdomain<{rank}>"), format!("subdomain{number}"));
            signature.add(Parameter::Subdomain(number), &ty, &name, Size::words(2 * rank));
            initialiser += &format!(".part_of({})", signature.name(&name));
        }
        interface.member(&view, &name, initialiser);
        interface.views.push(PassedView { cell, unit_axis });
        name
    }
}

/// Prints an assignment to each view and each copied field in `place`, in order. `value` gives none if it has no size.
fn assign_parts(ty: &Type, place: &str, value: &mut dyn FnMut(&Type) -> Option<String>, text: &mut String) {
    match ty {
        Type::Array(item, len) if ty.holds_view() => {
            (0..*len).for_each(|at| assign_parts(item, &format!("{place}[{at}]"), value, text));
        }
        Type::Record(record) if ty.holds_view() => {
            for (number, (_, field, _)) in record.variants[0].fields.iter().enumerate() {
                assign_parts(field, &format!("{place}.{}", member(record, 0, number)), value, text);
            }
        }
        _ => text.extend(value(ty).map(|value| format!("    {place} = {value};\n"))),
    }
}
