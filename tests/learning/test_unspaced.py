"""Scripts without spaces get words, patterns, folders and names. All the mail here is model-written."""

from dataclasses import replace

import pytest

from gspfolder.naming.organisations import person_name
from gspfolder.naming.render import generalized
from gspfolder.text.subjects import Generalizer
from gspfolder.text.tokens import words
from tests import letters
from tests.learning.mailbox import mail
from tests.learning.test_names import name_of, with_subjects


@pytest.mark.parametrize(
    "spaced",
    ["廚房 裝潢", "台所 リフォーム の 見積もり", "ปรับปรุง ห้อง ครัว", "ຂອງ ທ່ານ", "វិក្កយបត្រ លេខ", "သင့် အော်ဒါ"],
)
def test_text_is_split_into_words(spaced):
    assert words(spaced.replace(" ", "")) == spaced.split()


@pytest.mark.parametrize(
    ("subject", "pattern"),
    [
        ("您 5 月 3 日的行程发票（38元）", "您 (date)的行程发票（(money)）"),
        ("12月份帳單NT$1,200", "(date)帳單(money)"),
        ("佐藤 花子さんが「製品仕様」にコメント", "(person)が「製品仕様」にコメント"),
        ("ตอบกลับ: ใบเสร็จวันที่ 3 พ.ค. 2569 จำนวน120บาท", "ใบเสร็จ(date) จำนวน(money)"),
        ("คำสั่งซื้อ12345678ประจำเดือนมีนาคม ฿50", "คำสั่งซื้อ(id)ประจำเดือน(date) (money)"),
        ("2026년 3월 요금 9,900원", "(date) 요금 (money)"),
    ],
)
def test_what_varies_inside_a_subject_is_a_factoid(subject, pattern):
    assert generalized(Generalizer()([subject])[0]) == pattern


@pytest.mark.parametrize(
    ("subject", "name"),
    [
        ("您的订单55{n}9012已发货", "您的订单已发货"),
        ("{n}月分ご利用明細のお知らせ（番号：55{n}901）", "ご利用明細のお知らせ"),
        ("คำสั่งซื้อ55{n}9012ถูกจัดส่งแล้ว", "คำสั่งซื้อถูกจัดส่งแล้ว"),
        ("{n}월 카드 명세서", "카드 명세서"),
        ("ຄຳສັ່ງຊື້55{n}9012ຂອງທ່ານ", "ຄຳສັ່ງຊື້ຂອງທ່ານ"),
    ],
)
def test_notices_get_a_folder_named_after_their_pattern(subject, name):
    assert name_of(with_subjects("statement", subject)) == f"Bank - {name}"


@pytest.mark.parametrize(
    ("subjects", "name"),
    [
        (["廚房裝潢報價", "關於廚房裝潢的時間", "廚房裝潢進度"], "廚房裝潢"),
        (["テニス大会の名簿", "テニス大会のコート予約", "次のテニス大会の練習"], "テニス大会"),
        (["ราคาปรับปรุงห้องครัว", "กำหนดการปรับปรุงห้องครัว", "ปรับปรุงห้องครัวถึงไหนแล้ว"], "ปรับปรุงห้องครัว"),
    ],
)
def test_a_topic_is_named_by_the_words_that_its_subjects_share(subjects, name):
    assert name_of(with_subjects("interview", *subjects)) == name


@pytest.mark.parametrize("name", ["王小明", "김민수"])
def test_a_persons_name_needs_no_space(name):
    written = [replace(m, sender="u1@mail.example", sender_name=name) for m in mail("interview", 3)]
    assert person_name("u1@mail.example", written) == name


SHOPS = {
    "zh": ("云购商城 <noreply@yungou.example>", "您的订单{id}已发货", "您的包裹已经发出，请注意查收。"),
    "th": ("ร้านช้อปดี <noreply@shopdee.example>", "คำสั่งซื้อ{id}ถูกจัดส่งแล้ว", "พัสดุของคุณออกจากคลังสินค้าแล้ว"),
}


@pytest.mark.parametrize("mode", ["folders", "keywords"])
def test_such_names_work_on_a_server(house, monkeypatch, mode):
    monkeypatch.setattr(letters, "KINDS", letters.KINDS | SHOPS)
    house.configure(mode=mode)
    house.sorted(letters.letters("zh", 14) + letters.letters("th", 14))
    house.receive("zh", 2)
    if mode == "folders":
        names = [house.home(kind).rpartition("/")[2] for kind in SHOPS]
        assert names == ["云购商城 - 您的订单已发货", "ร้านช้อปดี - คำสั่งซื้อถูกจัดส่งแล้ว"]
    else:
        [chinese], [thai] = ({held.flags - set(letters.SEEN) for held in house.mail(kind)} for kind in SHOPS)
        assert len(chinese) == len(thai) == 1 and chinese != thai
