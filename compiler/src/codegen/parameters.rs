//! A kernel's parameters. The list that is printed in its signature is also the one that a launch fills in.

use crate::types::Type;
use std::fmt::Write;
use std::ops::Range;

/// What a launch passes in one parameter. Views and captures are given by their numbers.
pub enum Parameter {
    /// One of the three that the device layer fills in, which say where a fault goes.
    FaultHeader,
    PrintBuffer,
    /// The range, and how the grid covers it.
    Space,
    /// The address of the next view's first cell.
    View,
    /// A view's shape and strides.
    Geometry(usize),
    /// Where a distributed view's part lies in the whole.
    Subdomain(usize),
    /// The range's steps and colour.
    Gaps,
    /// The reciprocals of the body's divisors.
    Divisors,
    Capture(usize, Type),
    /// The address of a copy, for a capture that does not fit among the arguments.
    CaptureAddress(usize, Type),
    Reducer(Type),
    ScanInitial(Type),
    ScanTileStates,
    /// Room for each block's result, and a count of the blocks that have written theirs.
    Partials,
    FinishedBlocks,
    /// Where the result goes: the cell of `into`, or a slot that the host waits on.
    Destination,
    /// In a fused kernel, all the arguments of one loop's own kernel.
    Stage(usize),
    /// There, the range of each loop, and then the indices that are not on the rim.
    Ranges,
}

/// The size and the alignment of a C++ type.
#[derive(Clone, Copy)]
pub(super) struct Size {
    bytes: usize,
    alignment: usize,
}

impl Size {
    pub(super) const WORD: Self = Self::words(1);

    pub(super) const fn words(count: usize) -> Self {
        Self { bytes: 8 * count, alignment: 8 }
    }

    /// C++ gives an empty struct one byte.
    pub(super) fn of(ty: &Type) -> Self {
        if ty.size() == 0 { Self { bytes: 1, alignment: 1 } } else { Self { bytes: ty.size(), alignment: ty.align() } }
    }

    /// That of `dv::Space<rank>`.
    pub(super) fn of_space(rank: usize, index_bytes: usize) -> Self {
        Self::words((rank * (24 + 2 * index_bytes) + 4 * index_bytes).div_ceil(8))
    }

    /// That of `dv::Geometry<rank>`.
    pub(super) fn of_geometry(rank: usize, index_bytes: usize) -> Self {
        Self { bytes: 2 * rank.max(1) * index_bytes, alignment: index_bytes }
    }
}

/// The parameters in order, each with its place in the buffer of arguments.
#[derive(Default)]
pub struct Parameters {
    all: Vec<(Parameter, Range<usize>)>,
    /// The start of each view's address, by the view's number.
    views: Vec<usize>,
    /// The numbers of the others that differ between launches with one plan, less the fault's header.
    varying: Vec<usize>,
}

impl Parameters {
    fn push(&mut self, parameter: Parameter, place: Range<usize>) {
        use Parameter::*;
        match parameter {
            View => self.views.push(place.start),
            FaultHeader | Space | Geometry(_) | Subdomain(_) | Gaps | Divisors | Ranges => {}
            _ => self.varying.push(self.all.len()),
        }
        self.all.push((parameter, place));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Parameter, Range<usize>)> {
        self.all.iter().map(|(parameter, place)| (parameter, place.clone()))
    }

    pub fn varying(&self) -> impl Iterator<Item = (&Parameter, Range<usize>)> {
        self.varying.iter().map(|&number| (&self.all[number].0, self.all[number].1.clone()))
    }

    /// Fills in the address of each view in turn.
    #[inline]
    pub fn write_views(&self, arguments: &mut [u8], addresses: impl Iterator<Item = usize>) {
        self.views
            .iter()
            .zip(addresses)
            .for_each(|(&at, address)| arguments[at..at + 8].copy_from_slice(&address.to_le_bytes()));
    }

    pub fn bytes(&self) -> usize {
        self.all.last().map_or(0, |(_, place)| place.end)
    }
}

/// A kernel's signature as it is being printed.
#[derive(Default)]
pub(super) struct Signature {
    pub(super) parameters: Parameters,
    /// The type and the name of each.
    declarations: Vec<(String, String)>,
    /// Statements by which the device's compiler confirms the sizes that the host assumes.
    pub(super) size_checks: String,
    alignment: usize,
    /// It follows every name, so that those of a fused kernel's stages differ.
    suffix: String,
}

impl Signature {
    pub(super) fn of_stage(number: usize) -> Self {
        Self { suffix: format!("_s{number}"), ..Self::default() }
    }

    /// The name under which a parameter is declared.
    pub(super) fn name(&self, name: &str) -> String {
        name.to_owned() + &self.suffix
    }

    /// Adds all parameters of a stage's own kernel, laid out as they are there.
    ///
    /// They are not one struct, since NVIDIA's compiler, in CUDA 12.9 and 13.0 at least, takes a pointer in a struct for
    /// one to local memory once another field has been borrowed.
    pub(super) fn add_stage(&mut self, number: usize, own: &Self) {
        let (end, start) = (self.parameters.bytes(), self.parameters.bytes().next_multiple_of(own.alignment));
        if start > end.next_multiple_of(Size::WORD.alignment) {
            self.declarations.push((format!("const dv::Array<u8, {}>", start - end), own.name("padding")));
        }
        self.declarations.extend_from_slice(&own.declarations);
        self.parameters.push(Parameter::Stage(number), start..start + own.parameters.bytes());
    }

    /// What stands between a function's parentheses.
    pub(super) fn list(&self) -> String {
        Vec::from_iter(self.declarations.iter().map(|(ty, name)| format!("{ty} {name}"))).join(",\n    ")
    }

    pub(super) fn add(&mut self, parameter: Parameter, ty: &str, name: &str, Size { bytes, alignment }: Size) {
        let start = self.parameters.bytes().next_multiple_of(alignment);
        self.parameters.push(parameter, start..start + bytes);
        self.alignment = self.alignment.max(alignment);
        let name = self.name(name);
        if !ty.contains('*') {
            write!(self.size_checks, "static_assert(sizeof({name}) == {bytes});\n    ").unwrap();
        }
        self.declarations.push((ty.into(), name));
    }
}
