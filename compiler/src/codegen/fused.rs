//! One kernel for several loops, which are called its *stages*. `design/fusion.md` shows what it looks like.
//!
//! Each thread runs every stage at its own index, and perhaps at some neighbouring ones. A stage is printed as it is for
//! its own kernel, and takes that kernel's arguments. Only its views are replaced.

use super::emit::module::Module;
use super::facts::Answer;
use super::kernel::{Interface, KernelSpec, PrintedLoop, Source};
use super::parameters::{Parameter, Signature, Size};
use super::text::Text;
use super::variant::{ThreadMapping, Variant};
use super::{Result, Unsupported};
use crate::axes::PerAxis;
use crate::kernels;
use std::fmt::Write;

/// From one index to another, with the axes in the user's order.
type Shift = PerAxis<i32>;

/// All that a fused kernel's text depends on, besides its loops.
#[derive(Clone, PartialEq)]
pub struct FusedShape {
    pub stages: Vec<Stage>,
    /// Each view once, however many stages use it.
    pub views: Vec<SharedView>,
    pub mapping: ThreadMapping,
    pub unroll: usize,
    /// Whether some thread would run a stage outside its range, unless it checked.
    pub has_rim: bool,
}

/// One of the loops in a fused kernel.
#[derive(Clone, PartialEq)]
pub struct Stage {
    /// The shared view that each of its own is.
    pub views: Vec<usize>,
    /// Where it runs, from the thread's own index.
    pub shifts: Vec<Shift>,
}

#[derive(Clone, PartialEq)]
pub struct SharedView {
    /// The first with the same shape and strides, whose index arithmetic this one shares.
    pub geometry: usize,
    pub is_written: bool,
    /// The stage that writes it, if its cells stay in a *window*: a thread's own array of those near its index.
    pub producer: Option<usize>,
    /// Whether a thread also writes its own cell of the window to memory.
    pub is_stored: bool,
}

/// The layout of the windows that one stage writes.
struct Window {
    corner: Shift,
    strides: Shift,
    cells: i32,
}

impl Window {
    fn around(shifts: &[Shift], rank: usize) -> Self {
        let mut window = Self { corner: [0; _], strides: [0; _], cells: 1 };
        for axis in 0..rank {
            let (low, high) = shifts.iter().fold((0, 0), |(low, high), by| (by[axis].min(low), by[axis].max(high)));
            (window.corner[axis], window.strides[axis]) = (low, window.cells);
            window.cells *= high - low + 1;
        }
        window
    }

    fn position(&self, shift: &Shift) -> i32 {
        (0..shift.len()).map(|axis| (shift[axis] - self.corner[axis]) * self.strides[axis]).sum()
    }
}

fn braces(numbers: &[i32]) -> String {
    format!("{{{{{}}}}}", Vec::from_iter(numbers.iter().map(i32::to_string)).join(", "))
}

impl FusedShape {
    /// Only the last of `loops` may be a reduction. Each comes with the variant of its own kernel.
    pub fn print(&self, loops: &[(&KernelSpec<'_>, &Variant)]) -> Result<Source> {
        let (last, (&KernelSpec { rank, .. }, last_variant)) = (loops.len() - 1, loops[loops.len() - 1]);
        let defers_checks = loops.iter().all(|(_, variant)| variant.defers_checks);
        let whole = Variant { defers_checks, ..last_variant.clone() };
        let (mut module, mut signature) = (Module::for_variant(&whole), Signature::default());
        let (mut printed, mut structs, mut members, mut setup) =
            (Vec::new(), String::new(), String::new(), String::new());
        let mut initialisers = Vec::from(["ranges".to_string()]);
        for (number, &(spec, variant)) in loops.iter().enumerate() {
            let mut variant = variant.clone();
            // The iterations are not numbered as in the loop's own kernel.
            let linear = variant.answers.iter_mut().filter(|answer| **answer == Answer::Linear);
            linear.for_each(|answer| *answer = Answer::InBounds(u8::MAX));
            let stage = spec.print_loop(&variant, &mut module, Interface::of_stage(number, &format!("cx{number}")))?;
            let making = stage.interface.add_as_stage(number, &mut signature);
            structs += &stage.text;
            writeln!(members, "    dv::Context& cx{number};\n    Stage{number}& stage{number};").unwrap();
            writeln!(setup, "    dv::Context cx{number}{{}};\n    {making}").unwrap();
            initialisers.push(format!("cx{number}, stage{number}"));
            printed.push(stage);
        }
        signature.add(Parameter::Space, &format!("const dv::Space<{rank}>"), "space", Size::of_space(rank, 4));
        let ranges = format!("dv::Array<dv::Box<{rank}>, {}>", loops.len() + 1);
        signature.add(Parameter::Ranges, &format!("const {ranges}"), "ranges", Size::words(rank * (loops.len() + 1)));
        setup += &self.share_views(&printed, loops, &mut signature)?;

        let (reduces, column_major) = (printed[last].result.is_some(), last_variant.is_column_major);
        let mapper = match self.mapping {
            ThreadMapping::Tiled if self.has_rim => "TiledWithRim",
            mapping => mapping.cpp_name(),
        };
        // A reduction keeps its own grid, and so the order in which it merges.
        let space = if reduces { format!("space_s{last}") } else { "space".into() };
        let mut run =
            format!("dv::run_tiles<dv::{mapper}, {}, {column_major}, {reduces}>(cx, {space}, loop);", self.unroll);
        if reduces {
            write!(
                run,
                "\n    dv::reduce(cx{last}, stage{last}, partials_s{last}, finished_blocks_s{last}, result_s{last});"
            )
            .unwrap();
        }
        let choice = if self.has_rim {
            "if (is_inside(at)) run<true>(at, {});\n    else run<false>(at, {});"
        } else {
            "run<true>(at, {});"
        };
        let code = format!(
            "{definitions}{structs}struct Loop {{\n    const {ranges}& ranges;\n{members}\n\
             DV_INLINE void after_tile(dv::Context&) {{}}\n\
             DV_INLINE bool is_inside(const dv::Array<u64, {rank}>& at) const {{ return ranges[{inside}].holds(at); }}\n\
             template <bool INSIDE> DV_INLINE void run(const dv::Array<u64, {rank}>& base, const dv::Array<int, {rank}>& step) {{\n{cell}}}\n\
             DV_INLINE void operator()(dv::Context&, dv::Array<u64, {rank}> at) {{\n    {choice}\n}}\n}};\n\n\
             extern \"C\" __global__ void __launch_bounds__(BLOCK_THREADS) dualview_kernel(\n    {parameters}) {{\n    \
             {size_checks}dv::Context cx{{}};\n{setup}    Loop loop{{{initialisers}}};\n    {run}\n}}\n",
            definitions = module.definitions,
            inside = loops.len(),
            cell = self.print_cell(&printed, rank),
            parameters = signature.list(),
            size_checks = signature.size_checks,
            initialisers = initialisers.join(", "),
        );
        Ok(Source {
            text: Text::new(&whole, reduces, Some(kernels::FUSED), code),
            messages: module.messages,
            can_fault: printed.iter().any(|stage| stage.can_fault),
            prints: false,
            parameters: signature.parameters,
            result: printed[last].result.clone(),
        })
    }

    /// The stages that use a shared view, each with its own number for it.
    fn users(&self, view: usize) -> impl Iterator<Item = (usize, usize)> {
        let in_stage = move |(number, stage): (usize, &'_ Stage)| {
            Vec::from_iter((0..stage.views.len()).filter(|&own| stage.views[own] == view).map(|own| (number, own)))
        };
        self.stages.iter().enumerate().flat_map(in_stage)
    }

    fn first_user(&self, view: usize) -> (usize, usize) {
        self.users(view).next().expect("a stage uses each shared view")
    }

    /// Adds one pointer for each shared view, which makes `__restrict__` true. Returns the statements that hand them out.
    fn share_views(
        &self,
        printed: &[PrintedLoop],
        loops: &[(&KernelSpec<'_>, &Variant)],
        signature: &mut Signature,
    ) -> Result<String> {
        let mut text = String::new();
        for (number, view) in self.views.iter().enumerate() {
            let (stage, own) = self.first_user(number);
            let (constant, first) = (if view.is_written { "" } else { "const " }, &printed[stage].interface.views[own]);
            let pointer = format!("{constant}{}* __restrict__", first.cell);
            signature.add(Parameter::View, &pointer, &format!("cells{number}"), Size::WORD);
            let (stage, own) = self.first_user(view.geometry);
            let geometry = format!("geometry{}_s{stage}", loops[stage].1.views[own].geometry);
            for (stage, own) in self.users(number) {
                // C++ assumes that pointers to different types never meet.
                if printed[stage].interface.views[own].cell != first.cell {
                    return Err(Unsupported("they take the cells of one view for different types".into()));
                }
                let (member, unit_axis) = (format!("stage{stage}.view{own}"), &first.unit_axis);
                writeln!(text, "    {member} = decltype({member})::of(cells{number}, {geometry}, {unit_axis}, {own});")
                    .unwrap();
            }
        }
        Ok(text)
    }

    /// What a thread does at one index. `INSIDE` says that every stage's range holds all the indices that it runs at.
    fn print_cell(&self, printed: &[PrintedLoop], rank: usize) -> String {
        let mut text =
            String::from_iter((0..printed.len()).map(|stage| format!("    auto near{stage} = stage{stage};\n")));
        let shifted = |shift: &Shift, bytes: usize| {
            format!("dv::shifted<u{}>(base, step, {})", 8 * bytes, braces(&shift[..rank]))
        };
        for (number, stage) in self.stages.iter().enumerate() {
            let layout = Window::around(&stage.shifts, rank);
            let windows =
                Vec::from_iter((0..self.views.len()).filter(|&view| self.views[view].producer == Some(number)));
            let own = |view: usize| stage.views.iter().position(|&it| it == view).expect("it writes the view");
            for &view in &windows {
                let (cell, strides) = (&printed[number].interface.views[own(view)].cell, &layout.strides);
                writeln!(text, "    dv::Array<{cell}, {}> window{view}{{}};", layout.cells).unwrap();
                for (user, own) in self.users(view).filter(|&(user, _)| user != number) {
                    let (member, corner) = (format!("near{user}.view{own}"), braces(&layout.corner[..rank]));
                    writeln!(
                        text,
                        "    {member} = dv::window({member}, window{view}.items, base, step, {corner}, {});",
                        braces(&strides[..rank])
                    )
                    .unwrap();
                }
            }
            for shift in &stage.shifts {
                let [mut targets, mut stores, mut fetches] = [const { String::new() }; 3];
                for &view in &windows {
                    let memory = format!("stage{number}.view{}", own(view));
                    let cell = format!("window{view}[{}]", layout.position(shift));
                    writeln!(targets, "        near{number}.view{} = dv::one_cell({memory}, {cell});", own(view))
                        .unwrap();
                    writeln!(fetches, "        dv::fetch({cell}, {memory}, here);").unwrap();
                    if *shift == [0; _] && self.views[view].is_stored {
                        writeln!(stores, "        dv::cell_at({memory}, here) = {cell};").unwrap();
                    }
                }
                writeln!(
                    text,
                    "    if (const auto here = {}; INSIDE || ranges[{number}].holds(here)) {{\n        \
                     cx{number}.failed = false;\n{targets}        near{number}(cx{number}, {});\n{stores}    }} else {{\n{fetches}    }}",
                    shifted(shift, 8),
                    shifted(shift, printed[number].index_bytes.max(4)),
                )
                .unwrap();
            }
            if printed[number].result.is_some() {
                writeln!(text, "    stage{number}.state = near{number}.state;").unwrap();
            }
        }
        text
    }
}
