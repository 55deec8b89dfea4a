"""Folders of drawn faces, laid out as users' data sets are."""

from PIL import Image

from occluface.drawing import draw_faces


def save_people(root, labels, images, shape=(40, 32)):
    """Saves root/LABEL/1.png and so on, and returns the faces."""
    faces, people = draw_faces(len(labels), images, shape)
    for index, (face, person) in enumerate(zip(faces, people, strict=True)):
        folder = root / labels[person]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(folder / f"{index % images + 1}.png")
    return faces


def save_ar(root, men, women, name="{}-{:03}-{:02}.pgm", shape=(40, 32)):
    """Saves 26 images a person under AR's names, in capitals for its BMP release."""
    sexes = "MW" if name.endswith("bmp") else "mw"
    people = [
        (sex, n + 1) for sex, count in zip(sexes, (men, women), strict=True) for n in range(count)
    ]
    worn = {None: range(1, 8), "sunglasses": range(8, 11), "scarf": range(11, 14)}
    for covering, first_session in worn.items():
        numbers = [*first_session, *(number + 13 for number in first_session)]
        faces, who = draw_faces(len(people), numbers, shape, covering=covering)
        for face, person, number in zip(faces, who, numbers * len(people), strict=True):
            Image.fromarray(face).save(root / name.format(*people[person], number))
