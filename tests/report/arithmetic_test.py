"""A report's own totals, shares and changes, with no table."""

import pytest

from tests.report.calls import account, saved


def own(folder, text):
    return account(saved(folder, "a.csv", text))


@pytest.mark.parametrize(
    ("text", "exit_code", "wrong"),
    [
        ("k,v\na,1.4\nb,2.4\nTotal,3.9\n", 0, []),
        ("k,v\na,1.4\nb,2.4\nTotal,4.0\n", 1, ["4.0"]),
        ("k,v\na,1.4\nb,2.4\n", 2, []),
        ("k,Average\na,10.5\nb,20.5\nTotal,40.5\n", 2, []),
        ("k,v\na,10.5\nb,20.5\nTotal,17.2\n", 2, []),
        ("k,Customers\na,120\nb,245\nc,80\nTotal,300\n", 2, []),
        ("k,Units\na,120\nb,245\nc,80\nTotal,300\n", 1, ["300"]),
        ("k,v\na,120\nb,n/a\nc,80\nTotal,300\n", 2, []),
        ("k,v\na,(120)\nb,245\nTotal,125\n", 0, []),
        ("k,a,b,Total\nx,1207,3410,4617\ny,5120,880,6100\n", 1, ["6100"]),
    ],
)
def test_a_total_is_wrong_only_if_it_must_add_and_cannot(tmp_path, text, exit_code, wrong):
    found = own(tmp_path, text)
    assert (found.exit_code, found.having("wrong")) == (exit_code, wrong)


def test_a_sum_that_holds_across_the_block_needs_no_label(tmp_path):
    text = (
        "item,2021,2022,2023,2024\nAssets,54100,61720,70355,88000\n"
        "Cash,12040,15200,9855,20110\nStock,42060,46520,60500,61890\n"
    )
    found = own(tmp_path, text)
    assert (found.having("wrong"), found.figure("88000")["expected"]) == (["88000"], "82000")


def test_the_figure_where_two_misses_cross_is_blamed(tmp_path):
    text = (
        "k,a,b,Total\nx,1207,3410,4617\ny,5120,980,6000\nz,300,4000,4300\nTotal,6627,8290,14917\n"
    )
    found = own(tmp_path, text)
    assert (found.having("wrong"), found.figure("980")["expected"]) == (["980"], "880")


def test_a_short_subtotal_is_one_mistake_however_far_it_is_carried(tmp_path):
    text = (
        "g,k,v\nA,x,$1207\n,y,$3410\n,z,$555\nA Total,,$4617\n"
        "B,x,$5120\n,y,$880\nB Total,,$6000\nGrand Total,,$10617\n"
    )
    found = own(tmp_path, text)
    assert found.reply["mistakes"] == 1
    assert found.figure("$4617")["likely_causes"] == ["sum_stops_short"]
    assert found.figure("$10617")["carried_from"] == "C5"


def test_a_sum_that_stops_short_in_every_column_does_not_pass(tmp_path):
    text = (
        "k,a,b,c\nx,1207,3410,777\ny,5120,880,4001\nw,45,2500,60\nz,300,4000,150\n"
        "Total,6372,6790,4838\n"
    )
    assert own(tmp_path, text).exit_code != 0


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("Share", ["10.1%", "20.9%", "29.9%", "24.4%", "19.7%"], "14.7%"),
        ("Change", ["", "106.9%", "43.1%", "-18.4%", "-30.0%"], "-39.8%"),
    ],
)
def test_a_share_or_a_change_is_checked(tmp_path, heading, cells, expected):
    rows = zip(range(2020, 2025), [1010, 2090, 2990, 2440, 1470], cells, strict=True)
    text = f"Year,Sales,{heading}\n" + "".join(f"{a},${b},{c}\n" for a, b, c in rows)
    found = own(tmp_path, text)
    assert (found.having("wrong"), found.figure(cells[-1])["expected"]) == ([cells[-1]], expected)
