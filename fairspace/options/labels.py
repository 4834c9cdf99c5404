"""Options that say how labels are read."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .spec import Kind, Options, advanced, option


@dataclass(frozen=True)
class LabelSource:
    """A file of labels, and how to read it."""

    path: str
    class_field: str | None = None
    crs: str | None = None
    ignore: str | None = None
    merge: str | None = None
    legend: str | None = None
    start_field: str | None = None
    end_field: str | None = None
    group_field: str | None = None
    more: tuple[str, ...] = ()  # Labelled layers from `suggest` or `sample`.


@dataclass(repr=False, eq=False)
class LabelOptions(Options):
    """For commands that read labels."""

    labels: str = option(
        Kind.LABELS, "Labels", "The true classes: a raster, polygons or points, in any CRS.", required=True
    )
    class_field: str | None = option(
        Kind.FIELD,
        "Class field",
        "The field of vector labels that holds the class, as a code or as text.",
        parent="labels",
    )
    group_field: str | None = advanced(
        Kind.FIELD,
        "Group field",
        "Labels that share a value here, such as a field's or a farm's identifier, are one independent unit, and "
        "never lie on both sides of a split. By default near, touching and repeated labels go together.",
        parent="labels",
    )
    labels_crs: str | None = advanced(
        Kind.TEXT, "CRS of a table of points", "For labels in a CSV with x and y columns, such as EPSG:32614."
    )
    ignore: str | None = advanced(
        Kind.TEXT, "Classes to ignore", "Codes or names that count as unlabelled, such as 0,255 or unknown."
    )
    merge: str | None = advanced(
        Kind.TEXT,
        "Classes to merge",
        "Groups of codes or names, each merged into its first member, such as 121+122+123, 141+142.",
    )
    legend: str | None = option(
        Kind.FILE,
        "Class names and colours",
        "A table of the classes' codes, names and colours (#rrggbb), or any two of them. By default they come "
        "from the labels.",
    )
    start_field: str | None = advanced(
        Kind.FIELD,
        "Valid from",
        "For labels of several years: the field with the first day of each.",
        parent="labels",
    )
    end_field: str | None = advanced(
        Kind.FIELD,
        "Valid to",
        "The field with the day on which each label ends. Fields named from and to are used without asking.",
        parent="labels",
    )

    def label_source(self) -> LabelSource:
        return LabelSource(
            path=self.labels,
            class_field=self.class_field,
            crs=self.labels_crs,
            ignore=self.ignore,
            merge=self.merge,
            legend=self.legend,
            start_field=self.start_field,
            end_field=self.end_field,
            group_field=self.group_field,
        )


@dataclass(repr=False, eq=False)
class TrainingLabelOptions(LabelOptions):
    """For commands that read the labels of a model."""

    more_labels: tuple[str, ...] = option(
        Kind.TABLE,
        "More labels",
        "Layers of points from suggest or sample, once labelled, to add to the labels. Suggested points train, "
        "and are never scored.",
        many=True,
    )

    def label_source(self) -> LabelSource:
        return replace(super().label_source(), more=self.more_labels)
