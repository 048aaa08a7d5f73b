//! Views and their subviews in the walk, and the accesses and checks that come of indexing them.

use super::graph::{AxisBound, Node, NodeId};
use super::operations::{Comparison, Operator};
use super::places::Use;
use super::value::Value;
use super::walk::Walker;
use super::{Access, Question, ViewKind};
use crate::codegen::facts::SiteId;
use crate::types::Primitive;
use smallvec::SmallVec;
use std::rc::Rc;

pub(super) type Coordinates = SmallVec<[NodeId; 3]>;

/// A declared view or a scratch array, or a part of one.
#[derive(Clone)]
pub(super) struct ViewValue {
    root: usize,
    pub(super) kind: ViewKind,
    axes: Rc<[Axis]>,
    parent: Option<Rc<(ViewValue, Subview)>>,
    /// Comparisons that hold whenever a value that could be one of several views is this one.
    pub(super) conditions: Vec<NodeId>,
}

/// The indices that pass their check, and the length that `shape` gives.
#[derive(Clone, Copy)]
struct Axis {
    start: NodeId,
    end: NodeId,
    length: NodeId,
}

/// How a subview lies in its parent.
#[derive(Clone)]
pub(super) enum Subview {
    /// The start and the end on each axis.
    Slice(Vec<[NodeId; 2]>),
    /// An axis, and the index that is fixed on it.
    Plane(NodeId, NodeId),
    /// An axis, and a cell that the line passes through.
    Line(NodeId, Coordinates),
}

impl ViewValue {
    pub(super) fn rank(&self) -> usize {
        self.axes.len()
    }

    pub(super) fn lengths(&self) -> impl Iterator<Item = NodeId> {
        self.axes.iter().map(|axis| axis.length)
    }

    /// An `AtomicView` writes through a shared reference too.
    pub(super) fn read_only(&self) -> Self {
        Self { kind: if self.kind == ViewKind::Write { ViewKind::Read } else { self.kind }, ..self.clone() }
    }

    pub(super) fn root(&self) -> usize {
        self.root
    }
}

impl Walker<'_> {
    pub(super) fn whole_view(&mut self, root: usize, rank: usize) -> Value {
        let declared = self.subject.views.get(root);
        let axis = |axis| {
            let mut bound = |bound, primitive| self.graph.add(Node::Axis(root, axis, bound), primitive);
            let length = bound(AxisBound::Length, Primitive::U64);
            if declared.is_some_and(|view| view.is_subdomain) {
                return Axis {
                    start: bound(AxisBound::Start, Primitive::I64),
                    end: bound(AxisBound::End, Primitive::I64),
                    length,
                };
            }
            Axis { start: self.count(0), end: length, length }
        };
        let (kind, axes) = (declared.map_or(ViewKind::Write, |view| view.kind), (0..rank).map(axis).collect());
        Value::Views([ViewValue { root, kind, axes, parent: None, conditions: Vec::new() }].into())
    }

    pub(super) fn coordinates(&mut self, index: &Value, rank: usize) -> Coordinates {
        let coordinate = |axis| {
            let value = if let Value::Number(_) = index { index.clone() } else { self.part(index, axis) };
            self.node_of(&value, Primitive::U64)
        };
        (0..rank).map(coordinate).collect()
    }

    /// The item at a position, which is usually a literal.
    fn select(&mut self, position: NodeId, items: impl IntoIterator<Item = NodeId>) -> NodeId {
        let items = Box::from_iter(items);
        match self.graph.literal(position).and_then(|at| items.get(at as usize)) {
            Some(&item) => item,
            // This type holds every coordinate that is in bounds, and any other is left unknown.
            None => self.graph.add(Node::Choice(position, items), Primitive::I64),
        }
    }

    fn select_axis(&mut self, position: NodeId, axes: &[Axis]) -> Axis {
        let mut select = |bound: fn(&Axis) -> NodeId| self.select(position, axes.iter().map(bound));
        Axis { start: select(|it| it.start), end: select(|it| it.end), length: select(|it| it.length) }
    }

    pub(super) fn subview(&mut self, site: SiteId, views: &[ViewValue], how: &Subview, is_mutable: bool) -> Value {
        let checks = Vec::from_iter(views.iter().map(|view| self.subview_checks(view, how)));
        self.ask_in_bounds(site, checks, None);
        let part = |view: &ViewValue| {
            let (old, zero) = (&view.axes, self.count(0));
            let axes = match *how {
                Subview::Slice(ref ranges) => Rc::from_iter(ranges.iter().map(|&[start, end]| {
                    let length = self.graph.add(Node::Binary(Operator::Excess, end, start, false), Primitive::U64);
                    Axis { start: zero, end: length, length }
                })),
                Subview::Plane(axis, _) => Rc::from_iter((1..old.len()).map(|kept| {
                    let sources = Vec::from_iter((0..old.len()).map(|fixed| old[kept - usize::from(kept <= fixed)]));
                    self.select_axis(axis, &sources)
                })),
                Subview::Line(axis, _) => [self.select_axis(axis, old)].into(),
            };
            let part = ViewValue { axes, parent: Some(Rc::new((view.clone(), how.clone()))), ..view.clone() };
            if is_mutable { part } else { part.read_only() }
        };
        Value::Views(views.iter().map(part).collect())
    }

    /// For each axis of `view`, whether the subview lies within it.
    fn subview_checks(&mut self, view: &ViewValue, how: &Subview) -> Coordinates {
        let check = |(number, &axis): (usize, &Axis)| {
            let (always, ranks) = (self.truth(true), 0..view.rank());
            let (chosen, index, is_checked_if_chosen) = match *how {
                Subview::Slice(ref ranges) => {
                    let [start, end] = ranges[number];
                    let zero = self.count(0);
                    let order = [[zero, start], [axis.start, start], [start, end], [end, axis.end]];
                    return order.into_iter().fold(always, |all, [low, high]| {
                        let holds = self.compare(Comparison::AtMost, low, high);
                        self.both(all, holds)
                    });
                }
                Subview::Plane(chosen, index) => (chosen, index, true),
                Subview::Line(chosen, ref through) => (chosen, through[number], false),
            };
            let within = self.within(index, axis);
            self.select(chosen, ranks.map(|it| if (it == number) == is_checked_if_chosen { within } else { always }))
        };
        view.axes.iter().enumerate().map(check).collect()
    }

    fn within(&mut self, position: NodeId, Axis { start, end, .. }: Axis) -> NodeId {
        let position = self.given(position);
        self.graph.add(Node::Within([position, start, end]), Primitive::Bool)
    }

    /// Takes the checks of each view that the site may index, and returns those that cover them all.
    fn ask_in_bounds(&mut self, site: SiteId, checks: Vec<Coordinates>, access: Option<usize>) -> Coordinates {
        let all = |a: Coordinates, b: Coordinates| {
            a.into_iter().zip(b).map(|(a, b)| self.graph.add(Node::BothPass(a, b), Primitive::Bool)).collect()
        };
        let checks = checks.into_iter().reduce(all).unwrap_or_default();
        self.ask(site, Question::InBounds(checks.clone(), access));
        checks
    }

    /// The coordinates in the declared view.
    fn locate(&mut self, view: &ViewValue, position: Coordinates) -> Coordinates {
        let Some((parent, how)) = view.parent.as_deref() else { return position };
        let rank = parent.rank();
        let coordinate = |axis: usize| match *how {
            Subview::Slice(ref ranges) => {
                let (position, [start, end]) = (position[axis], ranges[axis]);
                let number = self.graph.number_for(&[position, start, end]);
                self.graph.add(Node::InSubview { number, position, start, end }, Primitive::U64)
            }
            Subview::Plane(fixed, index) => self.select(
                fixed,
                (0..rank).map(|it| if it == axis { index } else { position[axis - usize::from(axis > it)] }),
            ),
            Subview::Line(along, ref through) => {
                self.select(along, (0..rank).map(|it| if it == axis { position[0] } else { through[axis] }))
            }
        };
        let coordinates = (0..rank).map(coordinate).collect();
        self.locate(parent, coordinates)
    }

    /// Indexes one of `views`. `trusted` has a bit for each coordinate that the host's fast copy does not check.
    pub(super) fn cell(&mut self, site: SiteId, views: &[ViewValue], index: &Value, trusted: u8, usage: Use) -> Value {
        let position = self.coordinates(index, views[0].rank());
        let mut check = |view: &ViewValue| {
            let within = |(&at, &axis): (&NodeId, &Axis)| {
                let at = self.under(at, &view.conditions);
                self.within(at, axis)
            };
            position.iter().zip(&*view.axes).map(within).collect()
        };
        let checks = views.iter().map(&mut check).collect();
        let access = self.touch_cell(views, &position, usage);
        let whole = Some(&views[0]).filter(|view| views.len() == 1 && view.parent.is_none());
        let checks = self.ask_in_bounds(site, checks, whole.and(access));
        self.found
            .assumptions
            .extend((0..checks.len()).filter(|axis| trusted >> axis & 1 != 0).map(|axis| checks[axis]));
        let verified = whole.filter(|view| self.subject.views.get(view.root).is_some_and(|it| it.contents.is_some()));
        verified.map_or(Value::Unknown, |&ViewValue { root: view, .. }| {
            let load = Node::Load { number: self.graph.number_for(&position), view, position: position[0] };
            self.scalar(load, self.found.cell_types[view].primitive().expect("verified views hold integers"))
        })
    }

    /// Returns the access, if there is only one.
    pub(super) fn touch_cell(&mut self, views: &[ViewValue], position: &Coordinates, usage: Use) -> Option<usize> {
        let usage = if views.len() > 1 { usage.of_part() } else { usage };
        self.frame.context.has_effects |= usage != Use::Read || views[0].kind == ViewKind::Atomic;
        if usage == Use::Lend && self.is_team_code {
            self.refuse("outside its inner loops, a team cannot lend out a cell: change a copy, and assign that");
        }
        let declared = views.iter().filter(|view| view.root < self.subject.views.len());
        let accesses = Vec::from_iter(declared.map(|view| {
            let coordinates = self.locate(view, position.clone());
            let coordinates = coordinates.into_iter().map(|at| self.under(at, &view.conditions)).collect();
            self.touch(view.root, coordinates, usage)
        }));
        Some(*accesses.first()?).filter(|_| views.len() == 1)
    }

    /// Whether this process may hold only some of their cells.
    pub(super) fn is_partial(&self, views: &[ViewValue]) -> bool {
        views.iter().any(|view| self.subject.views.get(view.root).is_some_and(|view| view.is_subdomain))
    }

    /// The view may be used in any way, and another may be taken for it. So no check anywhere can be left out.
    pub(super) fn lose_view(&mut self, view: &ViewValue) {
        let anywhere = self.coordinates(&Value::Unknown, view.rank());
        let conditions = std::mem::take(&mut self.conditions);
        let usage = if view.kind == ViewKind::Read { Use::Read } else { Use::Modify };
        self.touch_cell(std::slice::from_ref(view), &anywhere, usage);
        (self.conditions, self.has_lost_a_view) = (conditions, true);
    }

    pub(super) fn access(&mut self, view: usize, coordinates: Coordinates) -> usize {
        *self.numbers.entry((view, coordinates.clone())).or_insert_with(|| {
            self.reads_old.push(false);
            let (counters, conditions) = (SmallVec::new(), self.conditions[..].into());
            let (writes, assigns, only_accumulates) = (false, false, true);
            self.found.accesses.push(Access {
                view,
                coordinates,
                writes,
                assigns,
                only_accumulates,
                counters,
                conditions,
            });
            self.found.accesses.len() - 1
        })
    }

    fn touch(&mut self, view: usize, coordinates: Coordinates, usage: Use) -> usize {
        let number = self.access(view, coordinates);
        let access = &mut self.found.accesses[number];
        access.writes |= usage != Use::Read;
        access.only_accumulates &= usage == Use::Accumulate;
        access.conditions.retain(|condition| self.conditions.contains(condition));
        if usage == Use::Assign {
            self.assigned.insert(number);
        }
        self.reads_old[number] |= !self.assigned.contains(&number);
        number
    }
}
