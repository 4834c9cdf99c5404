import geopandas as gpd
import numpy as np
import pytest
import shapely
from rasterio.crs import CRS
from rasterio.transform import from_origin
from rasterio.windows import Window
from scenes import TRANSFORM, needs_data, pixel_box, write_layer

from benchmarks.datasets import DATA
from fairspace import api
from fairspace.errors import InputError
from fairspace.gridspec import parse_grids
from fairspace.space.grid import PixelGrid
from fairspace.space.partitionings import GridPartitioning, Partitioning, atoms_of_window
from fairspace.space.splits import BLOCK_ROLES, TEST, deal, thinning_rates

GRID = PixelGrid(CRS.from_epsg(32614), TRANSFORM, 50, 70)


@pytest.mark.parametrize(
    ("spec", "grids"),
    [
        ("4x4", [(4, 4)]),
        (" 2 X 2; 1\u00d75,2x2", [(2, 2), (1, 5)]),
        ("Up to 2x2", [(1, 2), (2, 1), (2, 2)]),
        ("none", []),
    ],
)
def test_grids_as_people_type_them(spec, grids):
    assert parse_grids(spec) == grids


def test_up_to_5x5_is_the_authors_24():
    assert len(parse_grids("up-to-5x5")) == 24


@pytest.mark.parametrize("spec", ["4", "0x3", "4x4x4", "9999x9999", "up-to-300x300"])
def test_bad_grids_are_refused(spec):
    with pytest.raises(InputError, match="grids"):
        parse_grids(spec)


def test_partitions_run_row_by_row_from_the_north_west():
    burnt = GridPartitioning.over(GRID, Window(10, 5, 6, 4), 2, 3).burn(GRID, Window(10, 5, 7, 4))
    assert burnt[::2].tolist() == [[0, 0, 1, 1, 2, 2, -1], [3, 3, 4, 4, 5, 5, -1]]


@pytest.mark.parametrize("seed", range(5))
def test_atoms_agree_with_point_in_polygon(seed):
    rng = np.random.default_rng(seed)
    grid = GridPartitioning.over(GRID, Window(3, 2, 61, 45), *rng.integers(1, 7, 2))
    seats = shapely.multipoints(np.column_stack(GRID.centres(*rng.uniform(0, 50, (2, 9)))))
    cells = shapely.get_parts(shapely.voronoi_polygons(seats))[:7]
    zones = Partitioning("zones", gpd.GeoDataFrame(geometry=cells), cells, np.arange(7), [""] * 7)
    window, pixels = Window(5, 1, 60, 40), rng.choice(2400, 500)
    table, atoms = atoms_of_window([grid, zones], GRID, window, pixels)
    points = shapely.points(*GRID.crop(window).centres(*np.divmod(pixels, 60)))
    assert (table[atoms] == np.column_stack([grid.locate(points), zones.locate(points)])).all()


def test_every_stretch_of_blocks_gets_its_share_of_each_role(rng):
    roles = deal(*np.indices((32, 32)).reshape(2, -1), BLOCK_ROLES, rng).reshape(4, 8, 4, 8)
    assert np.abs((roles == TEST).mean((1, 3)) - 0.4).max() < 0.07


def test_thinning_cuts_only_the_large_units():
    assert thinning_rates(np.array([10, 0, 1000, 400]), 210) == pytest.approx([1, 1, 0.1, 0.25])


def test_pixel_areas_are_true_in_any_projection():
    mercator = PixelGrid(
        CRS.from_epsg(3857), from_origin(0, 8_399_738, 100, 100), 1, 1
    )  # At 60 degrees north.
    assert mercator.hectares(np.array([0]), np.array([0])) == pytest.approx(0.2508, rel=1e-3)


@pytest.fixture
def generate(tmp_path):
    def run(area=None, **options):
        area = area or write_layer(
            tmp_path / "area.gpkg", [pixel_box(0, 100, 0, 200).difference(pixel_box(0, 50, 0, 50))]
        )
        api.generate_partitionings(area=area, out=tmp_path / "cells.gpkg", **options)
        return gpd.read_file(tmp_path / "cells.gpkg")

    return run


@pytest.mark.parametrize("shape", ["rectangle", "hexagon"])
def test_shifted_and_rotated_copies_each_tile_the_area(generate, shape):
    cells = generate(shape=shape, cell_size=900, shifts=2, rotations=2, clip=True)
    assert cells["partitioning"].nunique() == 5
    for _, one in cells.groupby("partitioning"):
        assert one.area.sum() == pytest.approx(17_500 * 900) == one.union_all().area
        assert one.area.max() == pytest.approx(900**2 * (np.sqrt(3) / 2 if shape == "hexagon" else 1))


def test_a_plain_grid_fits_the_extent(generate):
    cells = generate(grids="2x4")
    assert len(cells) == 8
    assert cells.geometry[1].equals(pixel_box(0, 50, 50, 100))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2265"])
def test_a_cell_size_is_in_metres_whatever_the_crs(generate, tmp_path, crs):
    cells = generate(write_layer(tmp_path / "other.gpkg", [pixel_box(0, 100, 0, 200)], crs), cell_size=1000)
    assert cells.to_crs("EPSG:6933").area.to_numpy() == pytest.approx(1e6, rel=0.01)


def test_equal_count_cells_share_clustered_points_evenly(generate, tmp_path, rng):
    points = shapely.points(500_000 + rng.exponential(900, 600), 5_200_000 + rng.exponential(500, 600))
    cells = generate(
        write_layer(tmp_path / "points.gpkg", points), shape="equal-count", grids="3x4", rotations=1
    )
    assert len(cells) == 24
    assert {int(shapely.intersects(points, cell.buffer(1e-6)).sum()) for cell in cells.geometry} == {50}


@needs_data
def test_the_chapters_30_regions_are_contiguous_and_of_like_size(tmp_path):
    counties = gpd.read_file(DATA / "yield" / "counties.gpkg")
    counties[counties["fips"].astype(str).str[:2].isin(["17", "19"])].to_file(tmp_path / "counties.gpkg")
    api.merge_zones(zones=tmp_path / "counties.gpkg", regions=30, variants=2, out=tmp_path / "regions.gpkg")
    regions = gpd.read_file(tmp_path / "regions.gpkg")
    first, second = (set(one["members"]) for _, one in regions.groupby("partitioning"))
    assert len(first) == len(second) == 30
    assert first != second
    assert regions["zones"].between(5, 8).all()
    assert (shapely.get_num_geometries(shapely.buffer(regions.geometry.to_numpy(), 1e-3)) == 1).all()


def test_an_island_joins_its_nearest_neighbour(tmp_path):
    shapes = [pixel_box(0, 10, left, left + 10) for left in (0, 10, 20, 45)]
    api.merge_zones(
        zones=write_layer(tmp_path / "z.gpkg", shapes, name=list("abcd")), regions=2, out=tmp_path / "r.gpkg"
    )
    assert sorted(gpd.read_file(tmp_path / "r.gpkg")["members"]) == ["a, b", "c, d"]
